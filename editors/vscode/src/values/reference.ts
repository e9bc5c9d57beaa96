/** The source of a pattern that matches an actor's reference. */
export const REFERENCE = String.raw`@[\w-]{21}`;
