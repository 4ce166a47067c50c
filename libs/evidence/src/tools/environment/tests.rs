use super::*;

fn assert_all(lines: &str, cause: Option<Cause>) {
    let wrong: Vec<_> = lines.lines().map(|line| (line, blame(line))).filter(|(_, got)| *got != cause).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_network() {
    assert_all(
        "curl: (22) The requested URL returned error: 502
         curl: (6) Could not resolve host: registry.example
         fatal: early EOF
         Server error '500 Internal Server Error' for url 'https://test.example/a'
         error: 5120 bytes of body are still expected; unexpected disconnect while reading
         E: Failed to fetch http://registry.example/a.deb  503  Service Unavailable
         npm error 502 Bad Gateway - GET https://registry.example/assert-plus
         Could not resolve dependencies for project a:b:jar:1: status code: 502, reason phrase: Bad Gateway (502)
         failed to get successful HTTP response from `https://registry.example/config.json`, got 503
         HTTP 403: API rate limit exceeded for installation
         Caused by: java.net.SocketTimeoutException: Read timed out
         db_test.go:12: expected no error, got dial tcp 127.0.0.1:5432: connect: connection refused
         FAILED tests/test_db.py::test_open - ConnectionRefusedError: [Errno 111]
         The connection to the server localhost:8080 was refused - did you specify the right host or port?",
        Some(Network),
    );
}

#[test]
fn resources() {
    assert_all(
        "cp: error writing '/dev/full': No space left on device
         FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory
         Killed
         ./build.sh: line 4:  2113 Killed                  node build.js
         make: *** [Makefile:2: all] Error 137
         Process completed with exit code 137.
         memory allocation of 4096 bytes failed
         Reason: OOMKilled",
        Some(Resources),
    );
}

#[test]
fn permission() {
    assert_all(
        "fatal: unable to access 'https://git.example/a.git/': The requested URL returned error: 403
         git@git.example: Permission denied (publickey).
         ./ci.sh: line 2: /etc/hosts: Permission denied
         remote: Permission to shop/web.git denied to ci-bot.
         Error response from daemon: unauthorized: the token was revoked
         requests.exceptions.HTTPError: 401 Client Error: for url: https://registry.example
         RequestError [HttpError]: Resource not accessible by integration
         An error occurred (ExpiredToken) when calling the PutObject operation
         Error from server (Forbidden): pods is forbidden",
        Some(Permission),
    );
}

#[test]
fn time_limits() {
    assert_all(
        "The job running on runner a has exceeded the maximum execution time of 30 minutes.
         ERROR: Job failed: execution took longer than 1h0m0s seconds
         Too long with no output (exceeded 10m0s)
         Process completed with exit code 124.",
        Some(Timeout),
    );
}

#[test]
fn configuration() {
    assert_all(
        "sh: 1: jest: not found
         ./ci.sh: line 3: protoc: command not found
         ./ci.sh: line 1: ./gradlew: Permission denied
         sh: 1: jest: Permission denied
         ./ci.sh: line 9: TAG: unbound variable
         Error: Input required and not supplied: token
         Error: DATABASE_URL is not set
         Missing required environment variable: region
         exec /app/server: exec format error",
        Some(Config),
    );
}

#[test]
fn dependencies() {
    assert_all(
        "E: Unable to locate package libfoo-dev
         ERROR: No matching distribution found for requests==99.0
         go: git.example/a@v9.9.9: invalid version: unknown revision v9.9.9
         Error response from daemon: manifest for node:99 not found
         pull access denied for shop, repository does not exist or may require 'docker login'",
        Some(Dependency),
    );
}

#[test]
fn names_source_assertions_and_other_numbers_blame_nothing() {
    assert_all(
        r#"✓ retries on 502 Bad Gateway (3 ms)
         ● client › gives up when the connection reset
         1) reports permission denied
         returns 403 Forbidden for guests
         test net::connection_refused ... ok
         --- FAIL: TestDial/connection refused (0.00s)
         tests/test_a.py::test_it[connection refused] PASSED
         > 12 |   throw new Error("out of memory")
         raise PermissionError("permission denied")
         log.error("no space left on device");
         + grep -q 'connection refused' out.txt
         expected 200, got 502
         api_test.go:9: status 502, want 200
         E       assert 403 == 200
         AssertionError: expected '502 Bad Gateway' to equal '200 OK'
         Received: "ECONNREFUSED"
         Failed: DID NOT RAISE PermissionError
         Server error '500 Internal Server Error' for url 'http://testserver/me'
         HTTPError: 500 Server Error: for url: http://localhost:8000/me
         go test --timeout 500 --retry-connection-refused -XX:+HeapDumpOnOutOfMemoryError
         src/api.rs:502:13: error: mismatched types
         Ran 403 tests in 0.502s, 137 skipped, killed 3 mutants
         127.0.0.1 "GET /a HTTP/1.1" 502 17
         "OOMKilled": false,
         lookup user: not found
         ReferenceError: API_URL is not defined
         é502é"#,
        None,
    );
}
