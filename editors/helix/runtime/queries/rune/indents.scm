; One more level after an opening bracket. This names tokens alone, since the Rust grammar often
; finds no structure around `#{`; Helix adds the level to the indent of the line above.

["{" "(" "["] @indent @extend
