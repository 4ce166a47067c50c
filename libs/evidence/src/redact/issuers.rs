//! Tokens that their issuers made recognisable.

use std::ops::Range;

use super::{
    bytes::{
        byte, from, is_alphanumeric, is_base64, is_name, is_url_safe, is_word, skip, skip_back, skip_up_to, starts_word,
    },
    looks, marker,
    scan::Scan,
};

pub(super) struct Issuer {
    pub(super) kind: &'static str,
    pub(super) prefixes: &'static [&'static str],
    alphabet: fn(u8) -> bool,
    /// The fewest bytes after the prefix. There is no most, since issuers lengthen their tokens.
    least: usize,
    /// Other text has such a prefix too, so the token must start a word and look random.
    wary: bool,
}

const fn sure(kind: &'static str, prefixes: &'static [&'static str], alphabet: fn(u8) -> bool, least: usize) -> Issuer {
    Issuer { kind, prefixes, alphabet, least, wary: false }
}

const fn wary(kind: &'static str, prefixes: &'static [&'static str], alphabet: fn(u8) -> bool, least: usize) -> Issuer {
    Issuer { kind, prefixes, alphabet, least, wary: true }
}

const AWS: &str = "aws-key";
const GITLAB: &[&str] = &[
    "glpat-",
    "gldt-",
    "glrt-",
    "glrtr-",
    "glcbt-",
    "glptt-",
    "glft-",
    "glffct-",
    "glimt-",
    "glagent-",
    "gloas-",
    "glsoat-",
    "glwt-",
    "GR1348941",
];
const SLACK: &[&str] = &["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxe.", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"];
const STRIPE: &[&str] = &["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "rk_prod_", "whsec_"];

pub(super) const ISSUERS: &[Issuer] = &[
    sure("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], is_alphanumeric, 30),
    // An installation token can be an app's number and a JWT.
    wary("github-token", &["ghs_"], is_name, 60),
    sure("github-token", &["github_pat_"], is_word, 40),
    sure("gitlab-token", GITLAB, is_name, 20),
    wary(AWS, &["AKIA", "ASIA", "ABIA", "ACCA"], is_capital_or_digit, 16),
    wary("bedrock-key", &["ABSK", "bedrock-api-key-"], is_padded, 100),
    wary("alibaba-key", &["LTAI"], is_alphanumeric, 20),
    wary("google-key", &["AIza"], is_url_safe, 35),
    sure("google-key", &["GOCSPX-"], is_url_safe, 24),
    sure("google-token", &["ya29."], is_name, 30),
    wary("slack-token", SLACK, is_name, 10),
    sure("stripe-key", STRIPE, is_alphanumeric, 16),
    sure("anthropic-key", &["sk-ant-"], is_url_safe, 40),
    wary("api-key", &["sk-"], is_url_safe, 32),
    wary("api-key", &["gsk_", "pplx-", "xai-"], is_alphanumeric, 48),
    sure("huggingface-token", &["hf_", "api_org_"], is_alphanumeric, 34),
    wary("npm-token", &["npm_"], is_alphanumeric, 30),
    sure("pypi-token", &["pypi-AgE"], is_url_safe, 50),
    sure("rubygems-key", &["rubygems_"], is_hex, 48),
    wary("nuget-key", &["oy2"], is_alphanumeric, 43),
    sure("clojars-token", &["CLOJARS_"], is_alphanumeric, 60),
    sure("docker-token", &["dckr_pat_", "dckr_oat_"], is_url_safe, 24),
    wary("artifactory-key", &["AKCp", "cmVmdGtu"], is_alphanumeric, 56),
    sure("sonar-token", &["squ_", "sqp_", "sqa_"], is_hex, 40),
    sure("buildkite-token", &["bkua_"], is_hex, 40),
    sure("circleci-token", &["CCIPAT_", "CCIPRJ_"], is_word, 40),
    wary("atlassian-token", &["ATATT3", "ATCTT3"], is_padded, 100),
    wary("vault-token", &["hvs.", "hvb.", "hvr."], is_url_safe, 24),
    sure("openshift-token", &["sha256~"], is_url_safe, 43),
    sure("pulumi-token", &["pul-"], is_hex, 40),
    wary("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], is_name, 40),
    sure("1password-token", &["ops_eyJ"], is_padded, 100),
    sure("age-key", &["AGE-SECRET-KEY-1"], is_alphanumeric, 58),
    sure("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], is_hex, 64),
    sure("heroku-key", &["HRKU-"], is_url_safe, 36),
    wary("fly-token", &["fo1_", "fm1a_", "fm1r_", "fm2_"], is_padded, 43),
    wary("netlify-token", &["nfp_"], is_alphanumeric, 36),
    wary("tailscale-key", &["tskey-"], is_url_safe, 24),
    wary("databricks-token", &["dapi"], is_hex, 32),
    sure("planetscale-token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], is_name, 32),
    wary("grafana-token", &["glsa_", "glc_", "eyJrIjoi"], is_padded, 32),
    sure("sentry-token", &["sntrys_", "sntryu_"], is_padded, 60),
    sure("newrelic-key", &["NRAK-", "NRII-"], is_url_safe, 27),
    sure("dynatrace-token", &["dt0c01."], is_name, 80),
    wary("sendgrid-key", &["SG."], is_name, 60),
    sure("brevo-key", &["xkeysib-"], is_url_safe, 64),
    sure("shopify-token", &["shpat_", "shpca_", "shppa_", "shpss_"], is_hex, 32),
    sure("square-token", &["sq0atp-", "sq0csp-"], is_url_safe, 22),
    sure("postman-key", &["PMAK-"], is_url_safe, 50),
    sure("linear-key", &["lin_api_"], is_alphanumeric, 40),
    wary("notion-token", &["ntn_"], is_alphanumeric, 40),
];

impl Issuer {
    pub(super) fn read(&self, scan: &mut Scan<'_>, prefix: Range<usize>) -> usize {
        let text = scan.text;
        if !self.prefixes.iter().any(|it| it.as_bytes() == &text[prefix.clone()])
            || (self.wary && !starts_word(text, prefix.start))
        {
            return 0;
        }
        let sample = &text[prefix.end..skip_up_to(text, prefix.end, self.least + 40, self.alphabet)];
        // An AWS key is short, so its length says more than its looks.
        let fits = if self.kind == AWS { sample.len() == self.least } else { !self.wary || !looks::wordy(sample) };
        if sample.len() < self.least || !fits {
            return 0;
        }
        let end = skip(text, prefix.end, self.alphabet);
        // A full stop after it is the sentence's.
        scan.mask(prefix.start..skip_back(text, end, |byte| byte == b'.').max(prefix.end), self.kind);
        if self.kind == AWS {
            aws_secret(scan, end);
        }
        end
    }
}

/// The secret half has no prefix, but tables and command lines put it right after the key's ID.
fn aws_secret(scan: &mut Scan<'_>, after: usize) {
    let start = skip_up_to(scan.text, after, 8, |byte| b" \t,:;|\"'".contains(&byte));
    let secret = start..skip_up_to(scan.text, start, 41, is_base64);
    if secret.len() == 40 && looks::key_material(&scan.text[secret.clone()]) {
        scan.mask(secret, AWS);
    }
}

/// Three parts if signed and five if encrypted, the first of them JSON.
pub(super) fn jwt(scan: &mut Scan<'_>, anchor: Range<usize>) -> usize {
    let text = scan.text;
    if !from(text, anchor.start).starts_with(b"eyJ") {
        return 0;
    }
    let header = skip(text, anchor.end, is_url_safe);
    let (mut end, mut parts) = (header, 1);
    while parts < 5 && byte(text, end) == b'.' && is_name(byte(text, end + 1)) {
        (end, parts) = (skip(text, end + 1, is_url_safe), parts + 1);
    }
    let has_claims = from(text, header).starts_with(b".eyJ");
    if header - anchor.start >= 11 && (has_claims || (parts >= 3 && end - header >= 30)) {
        scan.mask(anchor.start..end, marker::JWT);
        return end;
    }
    header
}

pub(super) fn terraform(scan: &mut Scan<'_>, infix: Range<usize>) -> usize {
    let end = skip(scan.text, infix.end, is_url_safe);
    if end - infix.end >= 50 {
        scan.mask(skip_back(scan.text, infix.start, is_alphanumeric)..end, marker::TERRAFORM);
    }
    end
}

/// An Entra client secret has its mark after three bytes.
pub(super) fn azure(scan: &mut Scan<'_>, infix: Range<usize>) -> usize {
    let alphabet = |byte| is_name(byte) || byte == b'~';
    let end = skip_up_to(scan.text, infix.end, 36, alphabet);
    if (31..36).contains(&(end - infix.end)) && infix.start - skip_back(scan.text, infix.start, alphabet) >= 3 {
        scan.mask(infix.start - 3..end, marker::AZURE);
    }
    0
}

fn is_hex(byte: u8) -> bool {
    byte.is_ascii_hexdigit()
}

fn is_capital_or_digit(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn is_padded(byte: u8) -> bool {
    is_base64(byte) || matches!(byte, b'_' | b'-' | b'=')
}
