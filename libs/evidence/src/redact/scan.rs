//! The built-in rules: one pass for the words that can announce a secret, and a small parser at each.

use std::{ops::Range, sync::LazyLock};

use super::{
    Secret,
    anchors::Anchors,
    commands::{self, TOOLS},
    headers,
    issuers::{self, ISSUERS},
    keys, name, pairs, urls,
};

/// Reads on from the word at a range, and returns how far it need not be called again.
/// That promise is what keeps a text of nothing but such words linear.
type Parser = fn(&mut Scan<'_>, Range<usize>) -> usize;

const PARSERS: &[(&[&str], Parser)] = &[
    (name::STEMS, pairs::read),
    (&["private key"], keys::pem),
    (&["private-lines: "], keys::putty),
    (&["eyJ"], issuers::jwt),
    (&[".atlasv1."], issuers::terraform),
    (&["7Q~", "8Q~"], issuers::azure),
    (&["://", r":\/\/"], urls::user),
    (&["%3A%2F%2F"], urls::encoded_user),
    (&["@tcp(", "@unix("], urls::go_dsn),
    (&["oracle:thin:"], urls::oracle),
    (urls::WEBHOOKS, urls::webhook),
    (&["authorization"], headers::authorization),
    (&["bearer "], headers::bearer),
    (&["cookie"], headers::cookies),
    (&["--password-stdin", "--with-token"], commands::piped),
    (&["vault login ", "cargo login ", "snyk auth "], commands::positional),
    (&["::add-mask::", "issecret=true]", "identified by "], commands::argument),
];

#[derive(Clone, Copy)]
enum Rule {
    Parser(usize),
    Tool(usize),
    Issuer(usize),
}

static ANCHORS: LazyLock<Anchors<Rule>> = LazyLock::new(|| {
    let each = |words: &'static [&'static str], rule| words.iter().map(move |word| (*word, rule));
    let parsers = PARSERS.iter().enumerate().flat_map(|(at, (words, _))| each(words, Rule::Parser(at)));
    let tools = TOOLS.iter().enumerate().flat_map(|(at, tool)| each(tool.names, Rule::Tool(at)));
    let issuers = ISSUERS.iter().enumerate().flat_map(|(at, issuer)| each(issuer.prefixes, Rule::Issuer(at)));
    Anchors::new(parsers.chain(tools).chain(issuers))
});

pub(super) struct Scan<'a> {
    pub(super) text: &'a [u8],
    found: Vec<Secret>,
}

impl Scan<'_> {
    pub(super) fn mask(&mut self, range: Range<usize>, kind: &'static str) {
        if !range.is_empty() {
            self.found.push(Secret { range, kind });
        }
    }
}

/// The matches may overlap, and come in any order.
pub(super) fn scan(text: &[u8]) -> Vec<Secret> {
    let mut scan = Scan { text, found: Vec::new() };
    let (mut parsers, mut tools, mut issuers) = ([0; PARSERS.len()], [0; TOOLS.len()], [0; ISSUERS.len()]);
    ANCHORS.each(text, |start, end, rule| match rule {
        Rule::Parser(at) if start >= parsers[at] => parsers[at] = PARSERS[at].1(&mut scan, start..end),
        Rule::Tool(at) if start >= tools[at] => tools[at] = TOOLS[at].read(&mut scan, start..end),
        Rule::Issuer(at) if start >= issuers[at] => issuers[at] = ISSUERS[at].read(&mut scan, start..end),
        _ => {}
    });
    scan.found
}
