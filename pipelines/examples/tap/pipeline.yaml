# From a Singer tap to a program. Both are short scripts here; a real tap also needs `config`.
name: tap
coordinator:
  type: cursor
emitter:
  type: singer
  command: [sh, tap.sh]
outputs:
  load:
    type: exec
    command: [sh, load.sh]
    format: csv
