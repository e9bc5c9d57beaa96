- id: runa-check
  name: runa check
  description: Report errors and warnings in Rune files.
  entry: runa check
  language: python
  # Editing or deleting a module can break a root that is not staged, so the whole tree is checked.
  # pre-commit matches no `files` against a deletion.
  always_run: true
  pass_filenames: false
- id: runa-fmt
  name: runa fmt
  description: Format Rune files.
  entry: runa fmt
  language: python
  files: \.rn$
