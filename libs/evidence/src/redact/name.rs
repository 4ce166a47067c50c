//! What the name of a variable, a field or a flag says about its value.

use super::{
    bytes::{ends_with, is_one_of},
    looks, marker,
};

/// Every name that matters has one of these in it.
pub(super) const STEMS: &[&str] = &[
    "pass",
    "pwd",
    "_pw",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "sig",
    "_pat",
    "session",
    "sonar.login",
    "webhook",
];

const PASSWORDS: &[&str] = &["password", "passwd", "passphrase", "passcode", "storepass", "keypass", "sshpass"];
/// What makes a key a secret, and not a map's or a cache's.
const SECRET_KEYS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "account",
    "signing",
    "encryption",
    "master",
    "license",
    "deploy",
    "auth",
    "app",
    "application",
    "subscription",
    "client",
    "consumer",
    "shared",
    "hmac",
    "admin",
];
const OTHER_KEYS: &[&str] = &[
    "cache",
    "public",
    "pub",
    "gpg",
    "pgp",
    "primary",
    "foreign",
    "partition",
    "restore",
    "idempotency",
    "project",
    "host",
    "hash",
    "object",
    "sort",
    "state",
    "publishable",
];
/// Tokens that mark a place in a list or a source file.
const OTHER_TOKENS: &[&str] =
    &["page", "next", "continuation", "cancellation", "cancel", "idempotency", "sync", "key", "eos", "bos", "pad"];
/// Last words that leave a name meaning what it did.
const FORMATS: &[&str] = &["value", "data", "base", "b", "hex", "plain", "plaintext", "raw", "string", "str"];
/// Last words that make a name about a secret, and not for one.
const FACTS: &[&str] = &[
    "id",
    "ids",
    "name",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "type",
    "ref",
    "arn",
    "sha",
    "hash",
    "digest",
    "checksum",
    "fingerprint",
    "version",
    "commit",
    "at",
    "expiry",
    "expiration",
    "sock",
    "uid",
    "uuid",
    "accessor",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    /// Chosen by a person, so it can look like anything.
    Password,
    /// Made by a machine, as a rule.
    Token,
    /// A secret if it looks random.
    Maybe,
    /// A secret if it looks random and is a parameter of a URL.
    Parameter,
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) holds: Holds,
    pub(super) kind: &'static str,
    /// It is one word, which prose and parsers use too.
    pub(super) is_bare: bool,
    /// It is in capitals, as an environment variable is.
    pub(super) is_variable: bool,
}

/// Whether a word before `key` belongs to the name, as in `API key: …`.
pub(super) fn qualifies_key(word: &[u8]) -> bool {
    is_one_of(word, SECRET_KEYS)
}

pub(super) fn classify(name: &[u8]) -> Option<Name> {
    let mut words: Vec<_> = looks::words(name).collect();
    let is_bare = words.len() == 1;
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    while words.pop_if(|word| is_one_of(word, FORMATS)).is_some() {}
    let (last, earlier) = words.split_last()?;
    let previous = earlier.last().copied().unwrap_or_default();
    let is = |words: &[&str]| is_one_of(last, words);
    let (holds, kind) = if PASSWORDS.iter().any(|word| ends_with(last, word)) || is(&["pwd"]) {
        (Holds::Password, marker::PASSWORD)
    } else if is(&["pass", "pw", "dbpass", "requirepass"]) {
        // Tests pass, and compilers make passes.
        let is_login = (is_variable && !is_bare) || last.len() > 4 || is_one_of(previous, &["db", "user", "smtp"]);
        (if is_login { Holds::Password } else { Holds::Token }, marker::PASSWORD)
    } else if ends_with(last, "token") {
        if is_one_of(previous, OTHER_TOKENS) {
            return None;
        }
        (Holds::Token, marker::TOKEN)
    } else if ends_with(last, "secret") {
        if is_one_of(last, &["issecret"]) || is_one_of(previous, &["is"]) {
            return None;
        }
        (if is_variable { Holds::Password } else { Holds::Token }, marker::SECRET)
    } else if ends_with(last, "key") {
        let qualifier = if last.len() > 3 { &last[..last.len() - 3] } else { previous };
        match qualifier {
            _ if is_one_of(qualifier, SECRET_KEYS) => (Holds::Token, marker::SECRET),
            _ if last.len() > 3 || earlier.iter().any(|word| is_one_of(word, OTHER_KEYS)) => return None,
            _ if is_variable && !is_bare => (Holds::Maybe, marker::SECRET),
            _ => (Holds::Parameter, marker::SECRET),
        }
    } else if is(&["sig", "signature"]) {
        (Holds::Parameter, marker::SIGNATURE)
    } else if is(&["credential", "credentials", "creds"]) && is_variable && !is_bare {
        (Holds::Token, marker::SECRET)
    } else if is(&["auth", "credential", "credentials", "creds", "pat", "secrets", "tokens", "webhook", "jsessionid"])
        || ends_with(name, "sonar.login")
        || (is_variable && !is(FACTS) && earlier.iter().any(|it| is_one_of(it, &["password", "secret", "token"])))
    {
        (Holds::Maybe, marker::SECRET)
    } else if is(&["session", "sessionid"]) {
        (Holds::Parameter, marker::SECRET)
    } else {
        return None;
    };
    Some(Name { holds, kind, is_bare, is_variable })
}
