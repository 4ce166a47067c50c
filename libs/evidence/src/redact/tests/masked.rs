use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

fn assert_table(cases: &str) {
    assert_masks(&Redactor::default(), table(cases));
}

#[test]
fn every_issuers_prefix_is_masked_and_named() {
    for issuer in issuers::ISSUERS {
        for prefix in issuer.prefixes {
            let body =
                if issuer.kind == "aws-key" { random("BCDFGH234567", 16, 4) } else { random("01234abcd", 110, 4) };
            assert_eq!(redact(&format!("got {prefix}{body}.")), format!("got [REDACTED:{}].", issuer.kind), "{prefix}");
        }
    }
}

#[test]
fn tokens_without_a_plain_prefix_are_masked() {
    let (claims, aws) =
        (["ey", "JhbGciOiJIUzI1NiJ9.ey", "JzdWIiOiIxIn0"].concat(), ["AK", "IA", "Q2W3E4R5T6Y7U2I3"].concat());
    assert_table(&format!(
        "sent «{claims}.{{R}}», then\n«ghs_12345_{claims}.{{R}}»\n«abcDEF12345678.atlas{}.{{R}}{{R}}»\n\
         «abc8Q{}{{R}}xy»\nci,«{aws}»,«{{R}}Ab/+cD12»\nurl?a=1%3D«{aws}»%2F",
        "v1", '~'
    ));
}

#[test]
fn an_issuers_kind_wins_over_a_contextual_one() {
    for around in
        ["GITHUB_TOKEN={}", "cloning with {}", "Authorization: Bearer {}", "https://ci:{}@git.test/r", r"a\n{}"]
    {
        assert_eq!(redact(&around.replace("{}", &github_token())), around.replace("{}", "[REDACTED:github-token]"));
    }
    assert_eq!(redact(&format!("password='a {} b'", github_token())), "password='[REDACTED:github-token]'");
}

#[test]
fn environments_and_traces() {
    assert_table(
        r#"DB_PASSWORD=«{P}»
POSTGRES_PASSWORD=«postgres» make test
+ export PGPASSWORD=«p@ss(w0rd;x»
+ export 'DB_PASSWORD=«correct horse 9»'
+ DB_PASSWORD='«it'\''s 9»' ./run
+ DB_PASSWORD=$'«a\tb9»'
declare -x API_KEY="«{R}»"
HOME=/root⏎DB_PASSWORD=«correct horse battery»⏎CI=true
env:⏎  CI: true⏎  DB_PASSWORD: «correct horse battery»
  ADMIN_PASSWORD: «testpassword»
AWS_SECRET_ACCESS_KEY=«/{R}+Ab/cD1»
SECRET_KEY_BASE=«{H}» GITHUB_TOKEN_DOCS=«{H}»
STRIPE_KEY=«{R}» GH_PAT=«{R}»
SMTP_PASS=«letmein» MYSQL_PWD=«123456»
DB_PASSWORD=«пароль-9»
#7 [2/4] ENV NPM_TOKEN «{R}»
docker run -e DB_PASSWORD=«{P}» -e A=b image
echo "::add-mask::«{P}»"
echo «{P}» | docker login -u ci --password-stdin
##vso[task.setvariable variable=a;issecret=true]«{P}»
SECRET=«topsecret»
+ echo «{P}»⏎+ docker login -u ci --password-stdin
+ docker login -u ci --password-stdin⏎+ echo «{P}»"#,
    );
}

#[test]
fn flags_and_commands() {
    assert_table(
        r#"deploy --password «{P}» --verbose
deploy --password «letmein»
deploy --token=«{R}» --api-key '«{R}»'
mvn -Dsonar.login=«{H}» -Dgpg.passphrase=«{P}»
keytool -storepass «changeit» -list
mysql -u root -p«{P}» shop
mysqldump -uroot -p'«a b c9»' shop
docker login -u ci -p «{P}» registry.test
docker login \⏎  -u ci \⏎  -p «{P}»
["docker", "login", "-p", "«{P}»"]
['deploy', '--password', '«letmein»']
sshpass -p «{P}» ssh -p 2222 host
curl -sS -u ci:«{P}» https://a.test
curl -sSu "ci:«a b9»" https://a.test
curl --user «{R}»: https://a.test
curl -u ci:'«}a b9»' https://a.test
vault login «{R}»
redis-cli -h db -a «{P}» ping
openssl pkcs12 -passin pass:«{P}»
aws configure set aws_secret_access_key «{R}»
npm config set //registry.test/:_authToken «{R}»
CREATE USER ci IDENTIFIED BY '«letmein»';
ALTER ROLE ci WITH PASSWORD '«letmein»';"#,
    );
}

#[test]
fn urls_and_connection_strings() {
    assert_table(
        r#"git clone https://ci:«{P}»@git.test/r
redis://:«letmein»@cache:6379/0
postgres://ci:«p@ss#1»@db/shop and amqp://ci:«a/B9+x»@mq
https://«{H}»@git.test/r https://«{R}»:x-oauth-basic@git.test
{"url":"https:\/\/ci:«{P}»@git.test\/r"}
?next=https%3A%2F%2Fci%3A«{P}»%40git.test
?next=%2Fa%3Ftoken%3D«{R}»%26b%3D1
ci:«{P}»@tcp(db:3306)/shop
jdbc:oracle:thin:ci/«{P}»@db:1521
jdbc:postgresql://db/shop?user=ci&password=«{P}»&ssl=true
Server=db;Password=«{P}»;User Id=ci
Server=db;Password=«two words9»;Encrypt=true
AccountName=a;AccountKey=«{R}+/==»;EndpointSuffix=b
https://s3.test/o?X-Amz-Expires=300&X-Amz-Signature=«{H}»&a=b
https://blob.test/o?sv=2024&sig=«{R}%2B%3D»
https://maps.test/?key=«{R}»&access_token=«{H}»
https://hooks.slack.com/services/«T01/B02/{R}»: 404
https://discord.com/api/webhooks/«1234/{R}»"#,
    );
}

#[test]
fn headers() {
    assert_table(
        r#"-H 'Authorization: Bearer «abc.def»'
> authorization: Basic «YTpiYw==»
{"Authorization":["token «{H}»"]}
('Proxy-Authorization', '«{R}»')
Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=«{H}»
retrying with Bearer «{R}»
-H "PRIVATE-TOKEN: «{R}»" -H "X-Api-Key:«{H}»"
Cookie: theme=dark; sid=«{R}»; csrf=«{H}»
< Set-Cookie: sid=«{R}»; Path=/a/b/c/1/2; Max-Age=31536000; HttpOnly
curl -b 'sid=«{R}»' https://a.test"#,
    );
}

#[test]
fn files_and_dumps() {
    assert_table(
        r#"{"password":"«a \"b\" c\\»","user":"ci"}
"{\"client_secret\": \"«a\\\"b-{P}»\", \"a\": 1}"
"{\\\"password\\\":\\\"«{P}»\\\"}"
{"log":"DB_PASSWORD=«{P}»\nnext"}
{&quot;password&quot;:&quot;«{P}»&quot;}
{'api_key': b'«{R}»'} {:password=>"«letmein»"}
{User:ci Password:«{P}»}
Login(user=ci, password=«{P}»)
{"name": "DB_PASSWORD", "value": "«letmein»"}
- name: DB_PASSWORD⏎  value: «letmein»
  password: «letmein»
  password: |⏎    «{P}»⏎  user: ci
password = "«two words»"
spring.datasource.password = «{P}»
db.password=«en[xKm+0q4}kEb8X»
<password>«two words»</password>
<password><![CDATA[«{P}»]]></password>
<add key="ClearTextPassword" value="«{P}»" />
//registry.test/:_authToken=«0f8fad5b-d9cb-469f-a165-70867728950e»
machine git.test login ci password «letmein»
machine git.test⏎  login ci⏎  password «letmein»
  ~ password = "«{P}»" -> "«hunter23»"
const password: string = "«{P}»";
os.environ["API_TOKEN"] = "«{R}»"
db.setPassword("«letmein»")
The password is «{P}»
API key: «{H}»
A temporary password is generated for root@localhost: «{P}»
map[password:«{P}» user:ci]
password=«correct.horse.battery»
{"password": "«my_secret»"}
Invalid token: «{R}»"#,
    );
}

#[test]
fn a_secret_that_was_named_once_is_masked_everywhere() {
    assert_table(
        r"+ [ -z «{P}» ]⏎DB_PASSWORD=«{P}»⏎denied for ci/«{P}»
POSTGRES_PASSWORD=«postgres»⏎postgres is down
DB_PASSWORD=«test-db-1»⏎container test-db-1 exited
https://ci:«x9%21kQ%23z7»@a.test⏎sent «x9!kQ#z7»
DB_PASSWORD=«{P}»⏎«aHVudGVyMjIK»",
    );
}

#[test]
fn base64_is_masked_for_what_is_inside() {
    let encode = |text: &str| BASE64_STANDARD.encode(text);
    let login = encode("deploy:hunter22");
    assert_eq!(redact(&encode(&format!("x:{}", github_token()))), "[REDACTED:github-token]");
    let config = encode(&format!(r#"{{"auths":{{"registry.test":{{"auth":"{login}"}}}},"HttpHeaders":{{"a":"b"}}}}"#));
    assert_table(&format!(
        "sent «{login}» with «hunter22»\n{{\"auth\": \"«{}»\"}}\n.dockerconfigjson: «{config}»\n«{}»⏎«{}»⏎done",
        encode("ci:abcd"),
        &config[..76],
        &config[76..]
    ));
}

#[test]
fn a_short_token_is_masked_beside_a_weak_name() {
    assert_table(
        r#"GH_PAT=«{S}»
+ cargo login «{S}»
+ vault login «{S}»
mvn -Dsonar.login=«{S}» verify
the token "«{S}»" was refused
invalid api key «{S}»
Password for user postgres is «{S}»"#,
    );
}

#[test]
fn values_apart_from_their_names_are_masked() {
    assert_table(
        r#"+ gh secret set DEPLOY --body «{P}»
+ signtool sign /f a.pfx /p «{P}» a.exe
npm verb argv "publish" "--//registry.test/:_authToken" "«{S}»"
argv "--password" "«letmein»"
::set-output name=token::«{S}»
::add-mask::«{S}»
get(url, auth=('ci', '«letmein»'))
HTTPBasicAuth("ci","«{P}»")
DB_PASSWORD      «{P}»
| DB_PASSWORD | «{P}» |
  "password":⏎    "«{P}»","#,
    );
}

#[test]
fn entities_count_as_what_they_stand_for() {
    assert_table(
        "&lt;password&gt;«two words»&lt;/password&gt;
DB_PASSWORD=«Zq8x&amp;W2mLp9»&#10;API_TOKEN=«{S}»&#xA;next line
a&#10;DB_PASSWORD=«two words»&#10;next
a&#10;  password: «letmein»&#10;next
&lt;arg&gt;DB_PASSWORD=«{P}»&lt;/arg&gt;
DB_PASSWORD=«{P}»&amp;&amp; make
?token=«{S}»&amp;page=2 ?token=«{S}»&amp;amp;page=2",
    );
}
