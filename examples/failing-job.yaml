# A test run with a real bug, which also prints a token by accident and buries its failure under clean-up output.
apiVersion: batch/v1
kind: Job
metadata:
  name: nightly
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: test
          image: busybox:1.37
          workingDir: /tmp
          command: [sh, -c]
          args:
            - |
              cat >cart.sh <<'END'
              subtotal() { echo $(($1 * $2)); }
              discount() { echo $(($1 - $1 * ($2 / 100))); }
              END
              cat >cart_test.sh <<'END'
              . ./cart.sh
              check() { # NAME LINE GOT WANT
                if [ "$3" = "$4" ]; then echo "ok   $1"; return; fi
                printf 'FAIL %s\n  cart_test.sh:%s: expected %s, got %s\n' "$1" "$2" "$4" "$3"; failed=1
              }
              for n in $(seq 120); do check "subtotal_of_${n}_items" 6 "$(subtotal 250 "$n")" $((250 * n)); done
              check ten_percent_discount 7 "$(discount 2000 10)" 1800
              for n in $(seq 40); do check "no_discount_on_$n" 8 "$(discount "$n" 0)" "$n"; done
              exit "${failed:-0}"
              END
              sh cart_test.sh
              status=$?
              for n in $(seq 250); do echo "removing build/cache/object-$n.o"; done
              echo "+ export GITHUB_TOKEN=ghp_$(head -c 18 /dev/urandom | od -An -tx1 | tr -d ' \n')"
              exit $status
