//! Lines that tell of a failure outside the code, whichever tool printed them.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use forgeyard_domain::recommendation::Cause::{self, Config, Dependency, Network, Permission, Resources, Timeout};

/// Given the text before and after a phrase, whether the phrase means there what it seems to.
type Check = fn(&str, &str) -> bool;

const ALWAYS: Check = |_, _| true;

/// Phrases, parted by `|`, count as whole words in any case. The earliest sign in this list wins, so a rate limit sent
/// as a 403 is the network's, and a package that a 502 withheld is not missing.
const SIGNS: &[(Cause, Check, &str)] = &[
    (
        Resources,
        ALWAYS,
        "no space left|enospc|not enough space|enough free space|disk is full|disk full|out of disk space|\
         insufficient space|quota exceeded|exceeded quota|quota has been hit|out of memory|outofmemoryerror|\
         outofmemoryexception|memoryerror|cannot allocate memory|enomem|std::bad_alloc|memory exhausted|\
         allowed memory size of|insufficient memory|insufficient cpu|java heap space|gc overhead limit|\
         reached heap limit|signal: killed|killed signal|terminated with signal 9|sigkill: kill|signal sigkill|\
         signal=sigkill|too many open files|emfile|low on resource|ephemeral local storage usage",
    ),
    (Resources, |_, after| !after.contains("false"), "oomkilled|oom-killed|oom-kill"),
    (Resources, |_, after| after.ends_with("bytes failed"), "memory allocation of"),
    (Resources, is_killed, "killed"),
    (Resources, is_exit_code, "137"),
    (
        Network,
        ALWAYS,
        "rate limit exceeded|rate exceeded|pull rate limit|secondary rate limit|toomanyrequests|too many requests|\
         throttlingexception|e429",
    ),
    (Dependency, ALWAYS, "repository does not exist"),
    (
        Permission,
        ALWAYS,
        "permission denied|permissionerror|permission_denied|eacces|eperm|operation not permitted|access denied|\
         access is denied|accessdenied|accessdeniedexception|access to the resource is denied|e401|e403|eneedauth|\
         not accessible by|authentication failed|authentication required|authorization failed|authorizationfailed|\
         bad credentials|invalid username or|incorrect username or password|could not read username|\
         no basic auth credentials|unable to locate credentials|could not load credentials|\
         no valid credential sources|could not find default credentials|expiredtoken|invalidclienttokenid|\
         invalidaccesskeyid|signaturedoesnotmatch|token has expired|token is expired|token expired|\
         request is expired|request is invalid|invalid_grant|not authorized to perform|must be logged in|\
         (forbidden)|(unauthorized)|host key verification failed|write access to repository not granted|\
         insufficient_scope|does not have permission",
    ),
    (Permission, |before, _| before.contains("Permission to "), "denied to"),
    (Permission, |before, after| is_label(before) && after.starts_with(": "), "unauthorized|denied"),
    (Permission, is_status, "401|403"),
    (
        Network,
        ALWAYS,
        "could not resolve host|could not resolve hostname|could not resolve proxy|couldn't resolve host|\
         unable to resolve host|temporary failure in name resolution|temporary failure resolving|no such host|\
         name or service not known|nodename nor servname|server misbehaving|unknownhostexception|enotfound|eai_again|\
         connection refused|actively refused|connectionrefusederror|econnrefused|connection reset|\
         connectionreseterror|econnreset|socket hang up|connection closed by|closed connection without response|\
         couldn't connect to server|failed to connect to|could not connect to|unable to connect to|\
         failed to establish a new connection|network is unreachable|no route to host|enetunreach|ehostunreach|\
         etimedout|esockettimedout|err_socket_timeout|connection timed out|connect timed out|connect timeout|could not create connection|\
         read timed out|\
         operation timed out|i/o timeout|handshake timeout|client.timeout exceeded|timeout was reached|\
         connecttimeouterror|readtimeouterror|sockettimeoutexception|net::opentimeout|net::readtimeout|\
         sslhandshakeexception|handshake failure|handshake failed|gnutls_handshake|gnutls recv error|ssl_error_syscall|\
         ssl connect error|ssl certificate problem|certificate verify failed|certificate verification failed|\
         certificate has expired|signed by unknown authority|unable to get local issuer|self-signed certificate|\
         self signed certificate|pkix path building failed|early eof|remote end hung up|unexpected disconnect|\
         empty reply from server|transfer closed with|spurious network error|hash sum mismatch|\
         trouble with your network|lost communication with the server|(serviceunavailable)|e500|e502|e503|e504",
    ),
    (Network, |before, _| before.contains("connection to the server"), "was refused"),
    (Network, is_status, "429|500|502|503|504|520|521|522|523|524"),
    (
        Timeout,
        ALWAYS,
        "exceeded the maximum execution time|execution took longer than|exceeded the maximum time limit|\
         ran longer than the maximum time|too long with no output|no output has been received|has timed out after|\
         timeout has been exceeded|build timed out|job timed out|step timed out|deadlineexceeded|deadline exceeded|\
         longer than specified deadline|failed to finish within|timed out waiting for the condition",
    ),
    (Timeout, is_exit_code, "124"),
    (
        Dependency,
        ALWAYS,
        "unable to locate package|has no installation candidate|unmet dependencies|no such package|\
         no match for argument|no matching distribution|could not find a version that satisfies|resolutionimpossible|\
         no matching version|couldn't find any versions|is not in this registry|is not in the npm registry|e404|\
         etarget|eresolve|no matching package|failed to select a version|unknown revision|no matching versions|\
         no required module provides|missing go.sum entry|could not find artifact|could not resolve dependencies|\
         could not find gem|unable to find package|packagesnotfounderror|manifest unknown|no matching manifest|\
         no match for platform|errimagepull|imagepullbackoff",
    ),
    (Dependency, |_, after| after.contains("not found"), "manifest for|resolve source metadata|resolve reference"),
    (Dependency, |before, _| before.starts_with("E: Version "), "was not found"),
    (Dependency, |_, after| after.contains(" 404 "), "failed to fetch"),
    (
        Config,
        ALWAYS,
        "command not found|executable file not found|not recognized as an internal|not recognized as the name of|\
         unable to locate executable|bad interpreter|exec format error|cannot execute binary file|unbound variable|\
         parameter not set|parameter null or not set|input required and not supplied|is missing a value|\
         no value for required variable|cannot connect to the docker daemon|createcontainerconfigerror",
    ),
    (Config, |before, after| after.is_empty() && is_shell(before), "not found"),
    (Config, |before, _| before.contains("Remote branch "), "not found in upstream"),
    (Config, ALWAYS, "no rakefile found|no makefile found|couldn't find remote ref|not a git repository"),
    (Config, is_variable, "not set|must be set|not defined|is required|is missing|missing required"),
];

/// How lines that hold a test's name, source code or a traced command begin.
const QUOTING_STARTS: &str = "✓|✔|√|✕|×|✗|●|○|↓|▶|ok |not ok |--- |=== |PASS|FAIL |SKIP|it(|it |test(|describe(|\
    should |returns |handles |retries |throws |raises |rejects |reports |fails |when |with |\
    raise |throw |return |if |elif |except |catch |rescue |case |def |fn |func |let |const |import |echo |at |\
    + |++ |// |/* |# |Failure/Error:";

/// Words of an assertion, in which an error is only a value that was compared.
const COMPARING: &str = "expected|expect(|expecting |assert |assert(|assert.|assert_|assertion|assertequal|\
    want |want:|wanted |received:|actual:|got:|left:|right:|== |!= ";

struct Phrases {
    finder: AhoCorasick,
    /// For each phrase, its place in `SIGNS`.
    signs: Vec<usize>,
}

#[expect(clippy::expect_used, reason = "the phrases are literals that the tests run")]
static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    let (signs, phrases): (Vec<_>, Vec<_>) =
        SIGNS.iter().enumerate().flat_map(|(sign, (.., all))| all.split('|').map(move |one| (sign, one))).unzip();
    // A DFA takes longer to build than it saves on a few thousand lines.
    let finder =
        AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA)).build(phrases);
    Phrases { finder: finder.expect("the phrases are valid"), signs }
});

/// What a line blames, if that is something other than the code.
pub(crate) fn blame(line: &str) -> Option<Cause> {
    let line = line.trim();
    let signs = PHRASES.finder.find_overlapping_iter(line).filter_map(|found| {
        let (before, after) = (line.get(..found.start())?, line.get(found.end()..)?);
        let sign = *PHRASES.signs.get(found.pattern().as_usize())?;
        let (cause, check, _) = SIGNS.get(sign)?;
        (!before.ends_with(joins) && !after.starts_with(joins) && check(before, after)).then_some((sign, *cause))
    });
    let (_, cause) = signs.min_by_key(|(sign, _)| *sign)?;
    (!is_quoting(line) && !is_comparing(line)).then_some(cause)
}

/// Whether a character makes its neighbour part of a longer name, a flag or a path.
fn joins(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '/')
}

fn is_quoting(line: &str) -> bool {
    let unmarked = line.trim_start_matches(['>', ' ']);
    let unnumbered = unmarked.trim_start_matches(|c: char| c.is_ascii_digit());
    let numbered = unnumbered.len() < unmarked.len();
    (numbered && (unnumbered.trim_start().starts_with('|') || unnumbered.starts_with(") ")))
        || QUOTING_STARTS.split('|').any(|start| unmarked.starts_with(start))
        || [");", "\";", "... ok"].iter().any(|end| line.ends_with(end))
        || [" PASSED", "(FAILED - "].iter().any(|verdict| line.contains(verdict))
}

fn is_comparing(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let says = |word| line.match_indices(word).any(|(at, _)| line.get(..at).is_some_and(|text| !text.ends_with(joins)));
    // An error that turns up where none was wanted is a real one.
    let real = ["no error", "expected nil", "want nil", "still expected", "expected flush"];
    COMPARING.split('|').any(says) && !real.iter().any(|words| line.contains(words))
}

fn ends_with_any(text: &str, ends: &str) -> bool {
    let tail = |length| text.len().checked_sub(length).and_then(|start| text.get(start..));
    ends.split('|').any(|end| tail(end.len()).is_some_and(|tail| tail.eq_ignore_ascii_case(end)))
}

/// Whether a number is an HTTP status, and not a line, a count or a duration.
fn is_status(before: &str, after: &str) -> bool {
    const REASONS: &str = "unauthorized|forbidden|internal server|bad gateway|service unavailable|service temporarily|\
        gateway time|server error|client error";
    const LEADS: &str = "http|http/1.1|http/2|http error|http code|status|status code|statuscode|status_code|\
        response code|returned error|responded with|server returned|last error|failed with code|, got";
    let reason = after.trim_start_matches([' ', ':', '(', ',', '"']);
    let lead = before.trim_end_matches([' ', ':', '=', '(', '\'', '"']);
    let named = |name: &str| reason.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let an_access_log = before.ends_with("\" ");
    // Tests say "got" too, but cargo says it of a URL.
    let bare_got = lead.ends_with(", got") && !lead.contains("://");
    REASONS.split('|').any(named) || (ends_with_any(lead, LEADS) && !an_access_log && !bare_got)
}

fn is_exit_code(before: &str, _: &str) -> bool {
    const LEADS: &str = "exit|exit code|exitcode|exit status|exit value|exited with|with code|zero code|] error|\
        error code|err! code";
    ends_with_any(before.trim_end_matches([' ', ':', '=', '(', '\'', '"']), LEADS)
}

/// The shell's notice: alone, after a process id, or after make's target.
fn is_killed(before: &str, after: &str) -> bool {
    let after_id = before.trim_end().ends_with(|c: char| c.is_ascii_digit()) && before.contains(": ");
    (after.is_empty() && (before.is_empty() || before.ends_with("] "))) || (after_id && after.starts_with("  "))
}

fn is_label(before: &str) -> bool {
    before.is_empty() || before.ends_with(": ")
}

fn is_shell(before: &str) -> bool {
    before.ends_with(": ") && ["sh: ", ": line ", "exec: ", "eval: "].iter().any(|mark| before.contains(mark))
}

fn is_variable(before: &str, after: &str) -> bool {
    let name = before.trim_end().trim_end_matches(" is").rsplit(' ').next().unwrap_or_default();
    let shouted = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let line = [before, after].concat().to_ascii_lowercase();
    let harmless = ["warn", "skipping", "default", "using ", "referenceerror", "nameerror"];
    (shouted || line.contains("environment variable") || line.contains("env var"))
        && !harmless.iter().any(|word| line.contains(word))
}

#[cfg(test)]
mod tests {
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
}
