#!/bin/sh
# taskwarden's hook:  hook.sh AGENT AGENT_PID [summon] < payload
#
# The agent waits for this at every tool call, takes exit code 2 as an order and shows any output to
# the model. So it only copies the payload into the spool, says nothing, and always exits 0.
trap 'exit 0' EXIT
exec >/dev/null 2>&1
umask 077

python=$TASKWARDEN_PYTHON variables="$TASKWARDEN_HOOK_VARIABLES"
home=${TASKWARDEN_HOME:-${0%/*}}
case $home in "~/"*) home=$HOME/${home#??} ;; esac
source=$1 parent=${2:-$PPID} summon=$3 overdue= spool=$home/spool full=$home/spool.full
max_payload=62914560 max_files=50000 max_kilobytes=524288

[ -d "$spool" ] || mkdir -p "$spool" || exit

# Measuring the spool costs more than all the rest, so about one call in 61 does. The mark of a full
# spool names one of its files: once that is gone, someone has been taking them in.
if [ -e "$full" ]; then
    read -r witness <"$full"
    [ -e "$witness" ] || rm -f "$full"
fi
if [ $(($$ % 61)) = 0 ]; then
    set -- "$spool"/*.*
    size=$(du -sk "$spool")
    [ $# -lt 50 ] || overdue=yes
    if [ $# -ge $max_files ] || [ "${size%%[!0-9]*}" -ge $max_kilobytes ]; then
        printf '%s\n' "$1" >"$full"
    fi
fi

# File times are coarse: within one tick, the pid keeps the order. The rest sets reused pids apart.
read -r unique _ </proc/uptime || unique=${RANDOM:-$(date +%s)}$RANDOM
read -r program <"/proc/$parent/comm"
name=$source.$((10000000 + $$))-$unique
draft=$spool/.$name

set --
for variable in $variables; do eval "set -- \"\$@\" \"$variable=\$$variable\""; done
[ ! -e "$full" ] && {
    printf '%s\000' "parent=$parent" "program=$program" "HOME=$HOME" "TZ=$TZ" \
        "TASKWARDEN_TASK=$TASKWARDEN_TASK" "TASKWARDEN_REQUESTER=$TASKWARDEN_REQUESTER" \
        "DEFAULT_NOTIFY_USER=$DEFAULT_NOTIFY_USER" "SIGNAL_DIR=$SIGNAL_DIR" "TASK_TRACE_DIR=$TASK_TRACE_DIR" \
        "TMUX=$TMUX" "TMUX_PANE=$TMUX_PANE" "$@" "" && head -c $max_payload
} >"$draft" && {
    [ -z "$summon" ] || grep -Eq '"(SessionStart|UserPromptSubmit)"' "$draft" || summon=
    mv "$draft" "$spool/$name"
} || rm -f "$draft"

# A session or a turn begins, or payloads pile up: see to it, in the background, that a daemon runs.
if [ -n "$summon$overdue" ] && [ "$TASKWARDEN_AUTOSTART" != 0 ]; then
    TASKWARDEN_HOME=$home "$python" -P -m taskwarden hook --summon </dev/null &
fi
