#!/bin/sh
# taskwarden's hook:  hook.sh AGENT AGENT_PID < payload
#
# The agent waits for this at every tool call, takes exit code 2 as an order and shows any output to
# the model. So it only copies the payload into the spool, says nothing unless the session is to stop,
# and always exits 0.
# With `answer` as a third word it is our other hook, which waits at a dialog and prints the decision.
# With `listen`, it waits for wake-ups.
trap 'exit 0' EXIT
umask 077

python=$TASKWARDEN_PYTHON variables="$TASKWARDEN_HOOK_VARIABLES"
home=${TASKWARDEN_HOME:-${0%/*}}
case $home in "~/"*) home=$HOME/${home#??} ;; esac
if [ "$3" = answer ] || [ "$3" = listen ]; then
    export TASKWARDEN_HOME="$home"
    exec "$python" -P -m taskwarden hook "--$3" "$1"
fi
exec 3>&1 >/dev/null 2>&1

source=$1 parent=${2:-$PPID} spool=$home/spool full=$home/spool.full room= told= arguments=
max_blocks=122880 max_files=50000 max_kilobytes=524288  # a block is 512 bytes

[ -n "$python" ] || variables=CLAUDE_PID  # a copy that `setup` has not filled in still sees a death
# A headless run may be over before anyone looks at it, and resuming it needs its options.
# Those that give a secret are left out.
[ "$3" != summon ] || arguments=$(
    tr '\000\n' '\n ' <"/proc/$parent/cmdline" | sed -E '/^--[a-z-]*(key|password)(=|$)/{ /=/!N; d; }' |
        tr '\n' '\037'
)
[ -d "$spool" ] || mkdir -p "$spool"

# Measuring the spool costs more than all the rest, so about one call in 61 does. The mark of a full
# spool names one of its files: once that is gone, someone has been taking them in.
if [ $(($$ % 61)) = 0 ]; then
    set -- "$spool"/*.*
    size=$(du -sk "$spool")
    size=${size%%[!0-9]*}  # empty if there is no spool
    over=$(($# / max_files)) over_size=$((${size:-0} / max_kilobytes))
    [ "$over" -ge "$over_size" ] || over=$over_size
    [ "$over" = 0 ] || printf '%s\n' "$1" "$over" >"$full"
fi
if [ -e "$full" ]; then
    { read -r witness; read -r over; } <"$full"
    if [ ! -e "$witness" ]; then rm -f "$full"; elif [ "${over:-1}" = 1 ]; then room=little; else room=none; fi
fi

# File times are coarse: within one tick, the pid keeps the order. The rest sets reused pids apart.
read -r unique _ </proc/uptime || unique=${RANDOM:-$(date +%s)}$RANDOM
read -r program <"/proc/$parent/comm" || program=$(ps -o comm= -p "$parent")
name=$source.$((10000000 + $$))-$unique
draft=$spool/.$name

# The agent's write would fail if we left any of it unread. What reached the limit is kept, cut off.
copy() {
    (ulimit -f $max_blocks; trap '' XFSZ; exec cat) && return
    cat >/dev/null
    [ "$(wc -c <"$draft")" -ge $((max_blocks * 512)) ]
}

# The folder is there only while some session is over its budget.
stop_if_told() {
    for key in session_id hook_event_name; do
        value=$(head -c 8192 "$draft" | grep -aEo "\"$key\": ?\"[A-Za-z0-9_.:@-]+" | head -n 1)
        told=$told.${value##*\"}
    done
    cat "$home/stops/$source$told" >&3
}

set --
for variable in $variables; do eval "set -- \"\$@\" \"$variable=\$$variable\""; done
[ "$room" != none ] && {
    printf '%s\000' "parent=$parent" "program=$program" "HOME=$HOME" "TZ=$TZ" "arguments=$arguments" \
        "TASKWARDEN_TASK=$TASKWARDEN_TASK" "TASKWARDEN_REQUESTER=$TASKWARDEN_REQUESTER" \
        "DEFAULT_NOTIFY_USER=$DEFAULT_NOTIFY_USER" "SIGNAL_DIR=$SIGNAL_DIR" "TASK_TRACE_DIR=$TASK_TRACE_DIR" \
        "TMUX=$TMUX" "TMUX_PANE=$TMUX_PANE" "$@" "" && copy
} >"$draft" && {
    [ ! -d "$home/stops" ] || stop_if_told
    # With little room, only what says how a session stands.
    [ -z "$room" ] || ! grep -Eq '"hook_event_name": ?"(Pre|Post)Tool' "$draft"
} && mv "$draft" "$spool/$name" || {
    cat
    rm -f "$draft"
    touch "$home/dropped.hooks"
}

# The daemon keeps its mark dated ahead, for as long as it is not frozen. If it is not at work, see to that.
if read -r daemon <"$home/daemon.alive" && [ "$home/daemon.alive" -nt "$spool" ] && kill -0 "$daemon"; then
    [ -d "/proc/$daemon" ] && [ ! -L "/proc/$daemon/fd/2" ] || exit  # unless it is a zombie
fi
[ "$TASKWARDEN_AUTOSTART" != 0 ] || exit
TASKWARDEN_HOME=$home "$python" -P -m taskwarden hook --summon </dev/null 3>&- &
