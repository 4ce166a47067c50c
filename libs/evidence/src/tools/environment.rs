//! Lines that tell of a failure outside the code, whichever tool printed them.

#[cfg(test)]
mod tests;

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
    (Config, is_not_executable, "permission denied"),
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
    // What answers on this machine is the code under test, though its 502 may be a proxy's.
    (Network, |before, after| is_status(before, after) && !names_host(before, after, LOCAL_HOSTS), "500"),
    (Network, is_status, "429|502|503|504|520|521|522|523|524"),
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
    want |want:|wanted |received:|actual:|got:|left:|right:|== |!= |did not raise|not raised|did not throw|\
    nothing was raised|nothing was thrown";

const LOCAL_HOSTS: &str = "localhost|127.0.0.1|0.0.0.0|[::1]";
/// What test clients call the application, which they reach without a network.
const TEST_HOSTS: &str = "testserver|test|test.host";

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
    (REASONS.split('|').any(named) || (ends_with_any(lead, LEADS) && !an_access_log && !bare_got))
        && !names_host(before, after, TEST_HOSTS)
}

/// Whether a URL on the line is of one of some hosts.
fn names_host(before: &str, after: &str, hosts: &str) -> bool {
    let is_host = |url: &str| {
        let mut rests = hosts.split('|').filter_map(|host| url.strip_prefix(host));
        rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || matches!(c, '.' | '-' | '_')))
    };
    [before, after].iter().any(|text| text.split("://").skip(1).any(is_host))
}

/// A shell's words for a program that lacks its execute bit. It has the same for a file that it cannot write.
fn is_not_executable(before: &str, after: &str) -> bool {
    let Some((_, path)) = before.strip_suffix(": ").and_then(|lead| lead.rsplit_once(": ")) else { return false };
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_program = ends_with_any(name, ".sh|.bash|.py|.pl|.rb|gradlew|mvnw")
        || (!name.contains('.') && (!path.starts_with('/') || path.contains("bin/")));
    after.is_empty() && is_program && !path.contains(' ') && (is_shell(before) || before.starts_with("make"))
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
