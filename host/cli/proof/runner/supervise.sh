#!/bin/sh
# Usage: supervise.sh FOLDER FOLDER INPUT COMMAND...
# Prints the watcher's process id, runs COMMAND with INPUT on stdin and its output on stderr,
# prints its exit status, and waits for pcl to end it.
# pcl holds the other end of stdin. If pcl dies, however it dies, that closes: the watcher then
# ends every process of the command and removes the two temporary folders.
reports=$1 scratch=$2 input=$3
shift 3

end_descendants() {
  # shellcheck disable=SC2013 # These files hold words, not lines.
  for child in $(cat /proc/"$1"/task/*/children); do
    [ "$child" = "$watcher" ] || (kill -s STOP "$child"; end_descendants "$child"; kill -s KILL "$child")
  done
}

# A process that ends meanwhile hands its children to this shell, so one look is not enough.
end_all() {
  before=none
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    # Stopped, it cannot start the command after the last look.
    kill -s STOP $$
    end_descendants $$
    now=$(cat /proc/$$/task/*/children)
    [ "$now" != "$before" ] || break
    before=$now
  done
}

# This shell holds the orphans, so it must outlive pcl. The kernel then hangs up on this group if
# any of it is stopped, and the shell's own word that the command was killed meets a closed pipe.
trap '' HUP PIPE
exec 3<&0 </dev/null
(
  read -r _ <&3
  if [ -d /proc/self/task ]; then
    read -r watcher _ </proc/self/stat
    end_all
  fi
  rm -rf -- "$reports" "$scratch"
  kill -s KILL 0
) >/dev/null 2>&1 &
echo "$!" || exit

# The subshell keeps this shell alive if the command signals its parent.
(trap - HUP PIPE; "$@" <"$input" >&2 3<&-; exit $?)
echo "$?"
wait
