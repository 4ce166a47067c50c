use axum::{Json, Router, routing::post};
use parking_lot::Mutex;
use serde_json::json;
use tempfile::NamedTempFile;

use super::*;

type Form = HashMap<String, String>;

/// Gives `token-N` for the Nth exchange, unless the assertion is `revoked-assertion`.
struct Authority {
    tokens: Tokens,
    federated: NamedTempFile,
    forms: Arc<Mutex<Vec<Form>>>,
}

impl Authority {
    async fn start() -> Self {
        let (forms, federated) = (Arc::<Mutex<Vec<Form>>>::default(), NamedTempFile::new().unwrap());
        let seen = forms.clone();
        let exchange = move |body: String| async move {
            let form: Form = form_urlencoded::parse(body.as_bytes()).into_owned().collect();
            if form["client_assertion"] == "revoked-assertion" {
                let said = json!({"error_description": "AADSTS70021: no match for revoked-assertion"});
                return (StatusCode::BAD_REQUEST, Json(said));
            }
            let mut seen = seen.lock();
            seen.push(form);
            (StatusCode::OK, Json(json!({"access_token": format!("token-{}", seen.len()), "expires_in": 3600})))
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let settings = Settings {
            azure_authority_host: Some(format!("http://{}/", listener.local_addr().unwrap())),
            azure_tenant_id: Some("tenant".into()),
            azure_client_id: Some("client".into()),
            azure_federated_token_file: Some(federated.path().into()),
        };
        tokio::spawn(
            axum::serve(listener, Router::new().route("/tenant/oauth2/v2.0/token", post(exchange))).into_future(),
        );
        let authority =
            Self { tokens: Tokens::new(Client::builder().no_proxy().build().unwrap(), settings), federated, forms };
        authority.federate("first\n");
        authority
    }

    fn federate(&self, assertion: &str) {
        std::fs::write(&self.federated, assertion).unwrap();
    }

    async fn at_minute(&self, minute: i64) -> Result<String, Problem> {
        self.tokens.token(&AzureWorkloadIdentity::default(), Timestamp::from_second(minute * 60).unwrap()).await
    }
}

#[tokio::test]
async fn a_token_is_shared_until_shortly_before_it_expires() {
    let authority = Authority::start().await;
    let together = tokio::join!(authority.at_minute(0), authority.at_minute(0));
    authority.federate("second");
    let tokens = [together.0, together.1, authority.at_minute(54).await, authority.at_minute(56).await];
    assert_eq!(tokens.map(Result::unwrap), ["token-1", "token-1", "token-1", "token-2"]);
    let forms = authority.forms.lock();
    let expected = json!({
        "grant_type": "client_credentials",
        "client_id": "client",
        "scope": "https://cognitiveservices.azure.com/.default",
        "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        "client_assertion": "first",
    });
    assert_eq!((json!(forms[0]), &*forms[1]["client_assertion"]), (expected, "second"));
}

#[tokio::test]
async fn each_identity_and_scope_has_its_own_token() {
    let authority = Authority::start().await;
    for (client_id, scope, token) in
        [(None, None, "token-1"), (Some("b"), None, "token-2"), (Some("b"), Some("s"), "token-3")]
    {
        let identity = AzureWorkloadIdentity { client_id: client_id.map(Into::into), scope: scope.map(Into::into) };
        assert_eq!(authority.tokens.token(&identity, Timestamp::UNIX_EPOCH).await.unwrap(), token);
    }
    let forms = authority.forms.lock();
    assert_eq!([&forms[2]["client_id"], &forms[2]["scope"]], ["b", "s"]);
}

#[tokio::test]
async fn a_failed_renewal_matters_only_once_the_token_runs_out() {
    let authority = Authority::start().await;
    authority.at_minute(0).await.unwrap();
    authority.federate("revoked-assertion");
    assert_eq!(authority.at_minute(58).await.unwrap(), "token-1");
    let Problem { reason, message } = authority.at_minute(59).await.unwrap_err();
    assert_eq!(reason, Reason::CredentialsUnavailable);
    assert!(message.contains("AADSTS70021") && !message.contains("revoked-assertion"), "{message}");
}

#[tokio::test]
async fn a_missing_variable_is_named() {
    let mut authority = Authority::start().await;
    authority.tokens.settings.azure_tenant_id = Some(String::new());
    assert!(authority.at_minute(0).await.unwrap_err().message.contains("no AZURE_TENANT_ID"));
}

#[test]
fn an_odd_reply_is_an_error_or_serves_once() {
    let read = |reply| token_in(StatusCode::OK, &reply, "assertion", Timestamp::UNIX_EPOCH);
    assert!(matches!(read(json!({"access_token": ""})), Err(ExchangeError::NoToken)));
    assert_eq!(read(json!({"access_token": "t", "expires_in": i64::MAX})).unwrap().expires, Timestamp::UNIX_EPOCH);
}
