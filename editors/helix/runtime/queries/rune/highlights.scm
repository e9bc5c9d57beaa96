; Rune's colours, on the Rust grammar that comes with Helix. That grammar cannot parse `#{` or a
; field with no type, so these patterns lean on single tokens, which survive its error recovery.
; A later pattern wins over an earlier one.

[(identifier) (type_identifier) (shorthand_field_identifier)] @variable
(field_identifier) @variable.other.member
(self) @variable.builtin

; A parameter has no type in Rune, so the grammar takes its name for one.
(parameters (type_identifier) @variable.parameter)
(closure_parameters (identifier) @variable.parameter)

(scoped_identifier path: (identifier) @namespace)
(mod_item name: (identifier) @namespace)
(call_expression function: (identifier) @function)
(call_expression function: (scoped_identifier name: (identifier) @function))
(call_expression function: (field_expression field: (field_identifier) @function.method))
(function_item name: (identifier) @function)
(macro_invocation macro: (identifier) @function.macro "!" @function.macro)
(attribute (identifier) @attribute)
(ERROR "fn" . (identifier) @function)
(ERROR (field_expression field: (field_identifier) @function.method) . "(")

([(identifier) (type_identifier)] @type (#match? @type "^[A-Z]"))
([(identifier) (type_identifier)] @constant (#match? @constant "^[A-Z][A-Z0-9_]+$"))
(primitive_type) @type.builtin

(boolean_literal) @constant.builtin.boolean
(integer_literal) @constant.numeric.integer
(float_literal) @constant.numeric.float
(char_literal) @constant.character
[(string_literal) (string_content) "\""] @string
(ERROR "\"" . (identifier) @string . "\"")
(escape_sequence) @constant.character.escape
(label (identifier) @label)
[(line_comment) (block_comment)] @comment

["if" "else" "match"] @keyword.control.conditional
["for" "in" "while" "loop"] @keyword.control.repeat
["return" "break" "continue" "yield" "await"] @keyword.control.return
["use" "mod"] @keyword.control.import
["let" "const" "struct" "enum" "impl"] @keyword.storage.type
["pub" "async" "move" (crate) (super)] @keyword
"fn" @keyword.function
"as" @keyword.operator

; Keywords that Rust lacks, and those that error recovery leaves as names.
((identifier) @keyword.operator (#any-of? @keyword.operator "is" "not"))
((identifier) @keyword.control
  (#any-of? @keyword.control "select" "if" "else" "match" "for" "in" "while" "loop" "return"))
((identifier) @keyword.storage.type (#eq? @keyword.storage.type "let"))

[
  "=" "==" "!=" "<" "<=" ">" ">=" "+" "-" "*" "/" "%" "+=" "-=" "*=" "/=" "%="
  "&&" "||" ".." "..=" "=>" "?"
] @operator
["(" ")" "[" "]" "{" "}" "#"] @punctuation.bracket
["," ";" "." ":" "::"] @punctuation.delimiter
