/** A number with a fraction or an exponent, kept as written so that `1.0` never becomes `1`. */

/** `toExponential` gives no more digits than this. The image judges longer numbers. */
const MAX_JUDGED_DIGITS = 101;

export class Decimal {
  static readonly PATTERN = /^-?(?:0|[1-9]\d*)(?=[.eE])(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

  constructor(readonly text: string) {}

  /** Whether the nearest float equals it to the digits given. */
  isFloat(): boolean {
    const [nearest, digits] = [Math.abs(Number(this.text)), significant(this.text)];
    if (nearest === 0 || nearest === Infinity) return digits === "";
    if (digits.length > MAX_JUDGED_DIGITS) return true;
    // Of two equally near roundings JavaScript takes the larger, and the image the even one.
    const isTie = /^\d50*$/.test(significant(nearest.toExponential(100)).slice(digits.length - 1));
    const forms = [nearest.toExponential(digits.length - 1), nearest.toExponential()];
    return isTie || forms.some((form) => significant(form) === digits);
  }
}

function significant(text: string): string {
  return text.replace(/[eE].*|[-.]/g, "").replace(/^0+/, "");
}
