#!/bin/sh
# Usage: supervise.sh FOLDER FOLDER COMMAND...
# Runs COMMAND with its output on stderr, prints its exit status, and waits for pcl to end it.
# pcl holds the other end of stdin. If pcl dies, however it dies, that closes: the watcher then
# ends every process of the check and removes the two temporary folders.
reports=$1 scratch=$2
shift 2

end_descendants() {
  # shellcheck disable=SC2013 # These files hold words, not lines.
  for child in $(cat /proc/"$1"/task/*/children); do
    [ "$child" = "$watcher" ] || (kill -s STOP "$child"; end_descendants "$child"; kill -s KILL "$child")
  done
}

exec 3<&0 </dev/null
(
  read -r _ <&3
  if [ -d /proc/self/task ]; then
    read -r watcher _ </proc/self/stat
    end_descendants $$
  fi
  rm -rf -- "$reports" "$scratch"
  kill -s KILL 0
) >/dev/null 2>&1 &

# The subshell keeps this shell alive if the check signals its parent.
("$@" >&2 3<&-; exit $?)
status=$?
trap '' PIPE
echo "$status"
wait
