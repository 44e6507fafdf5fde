# bash completion for xplane-fix. Commands, options and their choices come from its --help.

_xplane_fix() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command= commands help words
  # bash splits --option=value at the sign.
  if [[ $word == = ]]; then word=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi

  commands=$("$1" --help 2>/dev/null | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
  if ((COMP_CWORD > 1)) && grep -qxF -e "${COMP_WORDS[1]}" <<<"$commands"; then command=${COMP_WORDS[1]}; fi
  help=$("$1" $command --help 2>/dev/null | sed -n '/^Options/,/^$/p')

  case $previous in
    --format | --by) words=$(sed -n "s/^ *$previous \([a-z|]*\).*/\1/p" <<<"$help" | tr '|' ' ') ;;
    --require | --forbid) words='f64 f32 tf32 f16 bf16 fp8 fp6 fp4 int8 int4' ;;
    *)
      if [[ $word == -* ]]; then
        words=$(sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help")
      elif ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$word"; compgen -f -- "$word")
        return
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -o filenames -F _xplane_fix xplane-fix
