use super::*;

fn assert_kept(cases: &str) {
    assert_masks(&Redactor::default(), table(cases));
}

#[test]
fn hashes_and_identifiers_stay() {
    assert_kept(
        "HEAD is now at {H}
digest: sha256:{H}{H}
docker://alpine:3.20@sha256:{H}
integrity sha512-{R}{R}==
Cache not found for key: linux-cargo-{H}
CACHE_KEY={H} GPG_KEY={H} SSH_PUBLIC_KEY={R}
restoring key={H}
signature: {H}
TOKEN_SHA={H} SECRET_ID={R} nextPageToken={R}
node_id: MDEwOlJlcG9zaXRvcnkxMjM0NTY3OA==
task-runner-for-the-integration-suite-number-one sk-learn-compatible-estimators-and-transformers
npm_config_registry_fetch_retry_mintimeout ASIAPACIFICREGIONSERVERS",
    );
}

#[test]
fn messages_and_test_names_stay() {
    assert_kept(
        r#"SyntaxError: Unexpected token: punc
Unexpected token: '{R}'
syntax error near unexpected token `newline'
invalid token: expired
--- PASS: TestDuplicatedLinks/firebirdsql (0.01s)
--- FAIL: TestLogin/password=short1 (0.01s)
FAILED tests/a.py::test_login[password=abc123]
test auth::token::refresh_v2 ... FAILED
test_reset_password: FAILED
  ✕ login with password: returns200
parse error at token=T_STRING2, token=0x7ffd5a3c2b10, token: 2026-01-01T10:00:00Z
could not read Password for 'https://git.test': terminal prompts disabled
== 2019 RemoveAccessPassword: migrating ==
line 3: DB_PASSWORD: unbound variable
cat: /etc/passwd: Permission denied
FATAL: password authentication failed for user "ci"
Access denied for user 'ci'@'db' (using password: YES)
could not read Password for 'https://git.test': No such device
secret "registry-creds" not found; secret: tls-cert-v2
{"password": "must not be blank"}
WARNING! Using --password via the CLI is insecure. Use --password-stdin.
  --password PASSWORD   the password to use
Authorization: Bearer header is missing
WWW-Authenticate: Bearer realm="https://auth.test/token"
"registry-auth-token": "^3.3.2", io.jsonwebtoken:jjwt:0.9.1 oauth-token:jar:1.0
tokenizer.go:12: max_tokens=4096 token=12 pass=3"#,
    );
}

#[test]
fn stand_ins_stay() {
    assert_kept(
        r#"TOKEN=*** DB_PASSWORD=[secure] API_KEY=[MASKED] password=<hidden> PASSWORD=xxxxx
DB_PASSWORD=$DB_PASS API_TOKEN="${TOKEN}" SECRET=$(cat f) PASSWORD=%PASS%
password: ${{ secrets.X }}
password: "{{ vault_password }}"
server-password: GITHUB_TOKEN
DB_PASSWORD= make ${API_TOKEN:+--auth2} ${API_TOKEN:?unset1}
password="" token=null persist-credentials: true id-token: write
password = (sensitive value)
PWD=/home/ci/work TOKEN=/var/run/secrets/token PRIVATE_KEY=certs/a1.pem PASSWORD_FILE=pw1
https://ci:${TOKEN}@git.test https://ci:***@git.test
Authorization: Bearer $TOKEN
curl -u "$USER:$PASS" https://a.test
DB_PASSWORD=[REDACTED:aws_key]"#,
    );
}

#[test]
fn quoted_source_stays() {
    assert_kept(
        r#"token = lexer.next()
token.value = `/${value.pattern}/`;
  password: string
12 |     password: Option<String>,
12 |     password: hashed
    let token = &self.tokens[0];
    token = ref0[l];
    pub eq_token: Token![=], api_key: &'static str,
    passwd = HTTPPasswordMgr()
    private_key: ed25519.Ed25519PrivateKey, token = std::str::from_utf8(&out)
    password = form.password
    password = candidate
connect(user=user, password=password)
connect(password=args.pw, api_key=get_key2("a"))
const { password: userPassword } = body;
if (password == "x" || token === other1234)
input("Password: ") + str(a, "b")
printf("password=%s\n", p)
Vec<Token> tokens = a1b2c3d4;"#,
    );
}

#[test]
fn other_flags_and_addresses_stay() {
    assert_kept(
        "mkdir -p build1 && ssh -p 2222 host
mysql -u root -p shop
docker run --name mysql -p3306:3306 mysql
docker login registry.test && docker run -p 80:80 image
cargo test login -p api-server
docker run -u 1000:1000 image
docker build --secret id=npmrc,src=.npmrc .
ssh://git@git.test:22/r https://registry.test:443/@scope/a http://[::1]:80/a@b
written by dev@example.org",
    );
}

#[test]
fn what_only_stands_near_a_name_stays() {
    assert_kept(
        r#"Unexpected token "{S}" in JSON
the token "Base64UrlEncoder2" is not known
invalid api key format
FILE_PAT=test_v2_*.py
the password for user ci is sha256-hashed
DB_PASSWORD      The password to use
DB_PASSWORD      2026-01-05
| API_TOKEN | required |
"password":⏎  "type": "text"
argv "--password" "--verbose"
auth=('ci', password) auth=('a1', 'b2c3', 'd4')
echo "::set-output name=token::$TOKEN"
gh secret set DEPLOY --body "$KEY"
&lt;password&gt;${env.PASS}&lt;/password&gt; usage: login &lt;password&gt; [host1]"#,
    );
}
