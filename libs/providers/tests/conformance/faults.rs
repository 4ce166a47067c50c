//! What a real engine cannot be made to do on demand: limits, refusals, and replies that are odd, huge or slow.

use forgeyard_domain::model::{ModelApi::*, Tokens};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
};

use super::{mock::*, *};

fn good(api: ModelApi) -> Scripted {
    answer(api, ANSWER, Ending::Done)
}

#[tokio::test]
async fn a_short_wait_is_retried_twice_at_most() {
    for api in APIS {
        for status in [429, 503, 529] {
            let busy = error(api, status, "Busy").header("retry-after-ms", "1");
            let (outcome, requests) = call(api, [busy.clone(), busy.clone(), good(api)]).await;
            assert_eq!((outcome.unwrap().text.unwrap(), requests), (ANSWER.into(), 3));
            let (outcome, requests) = call(api, [busy]).await;
            let reason = if status == 429 { Reason::RateLimited } else { Reason::ProviderUnavailable };
            assert_eq!((outcome.unwrap_err().reason, requests), (reason, 3));
        }
    }
}

#[tokio::test]
async fn a_long_wait_or_none_is_left_to_the_route() {
    for api in APIS {
        let limited = error(api, 429, "Slow down");
        let (outcome, requests) = call(api, [limited.clone().header("retry-after", "31"), good(api)]).await;
        let problem = outcome.unwrap_err();
        assert!(problem.reason == Reason::RateLimited && problem.message.contains("31s") && requests == 1, "{problem}");
        assert_eq!(call(api, [limited, good(api)]).await.0.unwrap_err().reason, Reason::RateLimited);
    }
}

#[tokio::test]
async fn authorize_can_stop_a_retry() {
    let mock = Mock::start([error(OpenAI, 429, "").header("retry-after", "0"), good(OpenAI)]).await;
    let mut adapter = mock.adapter(OpenAI);
    adapter.authorize.allowed = 1;
    assert_eq!(
        (adapter.complete(&prompt()).await.unwrap_err().reason, mock.requests().len()),
        (Reason::BudgetExceeded, 1)
    );
}

fn gemini_quota(id: &str) -> Value {
    let details = json!([{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": id}]}]);
    json!([{"error": {"code": 429, "message": "You exceeded your current quota", "details": details}}])
}

#[tokio::test]
async fn errors_that_waiting_cannot_end_are_told_apart_and_never_retried() {
    use Reason::*;
    let coded = |status, error| reply(status, json!({"error": error}));
    for (api, scripted, reason) in [
        (OpenAI, coded(429, json!({"type": "insufficient_quota", "code": "credit_balance_exhausted"})), QuotaExhausted),
        (OpenAI, reply(429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel")), QuotaExhausted),
        (OpenAI, coded(400, json!({"type": "budget_exceeded"})), QuotaExhausted),
        (OpenAI, coded(200, json!({"code": 402, "message": "Insufficient credits"})), QuotaExhausted),
        (AzureOpenAI, reply(403, json!({"statusCode": 403, "message": "Out of call volume quota."})), QuotaExhausted),
        (Anthropic, error(Anthropic, 400, "Your credit balance is too low to access the API."), QuotaExhausted),
        (Anthropic, error(Anthropic, 400, "You have reached your specified API usage limits."), QuotaExhausted),
        (Anthropic, coded(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})), QuotaExhausted),
        (AzureOpenAI, coded(400, json!({"code": "content_filter"})), ModelRefused),
        (OpenAI, error(OpenAI, 400, "litellm.ContentPolicyViolationError: blocked"), ModelRefused),
        (OpenAI, coded(503, json!({"code": "content_filter"})), ModelRefused),
        (Anthropic, error(Anthropic, 400, "Output blocked by content filtering policy"), ModelRefused),
        (
            OpenAI,
            reply(400, json!({"object": "error", "message": "This model's maximum context length is 9"})),
            ContextTooSmall,
        ),
        (
            OpenAI,
            reply(400, json!([{"error": {"message": "The input exceeds the maximum number of tokens"}}])),
            ContextTooSmall,
        ),
        (Anthropic, reply(413, json!("<html>")), ContextTooSmall),
        (OpenAI, error(OpenAI, 400, "Unsupported parameter"), ProviderRejected),
        (Ollama, error(Ollama, 500, "model runner has unexpectedly stopped"), ProviderUnavailable),
    ] {
        let shown = scripted.body.clone();
        let (outcome, requests) = call(api, [scripted.header("retry-after", "0"), good(api)]).await;
        assert_eq!((outcome.unwrap_err().reason, requests), (reason, 1), "{shown}");
    }
    let by_the_minute = reply(429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"));
    assert_eq!(call(OpenAI, [by_the_minute]).await.0.unwrap_err().reason, RateLimited);
}

#[tokio::test]
async fn a_200_that_is_no_answer_is_paid_for_and_not_retried() {
    use Reason::*;
    let choice = |api, choice| good(api).with("choices", json!([choice]));
    let stopped = |reason: &str| good(Anthropic).with("stop_reason", json!(reason));
    for (api, scripted, reason) in [
        (OpenAI, choice(OpenAI, json!({"message": {"content": null, "refusal": "No."}})), ModelRefused),
        (OpenAI, choice(OpenAI, json!({"finish_reason": "content_filter: PROHIBITED_CONTENT"})), ModelRefused),
        (AzureOpenAI, choice(AzureOpenAI, json!({"message": {}, "finish_reason": "content_filter"})), ModelRefused),
        (Anthropic, stopped("refusal"), ModelRefused),
        (Anthropic, stopped("model_context_window_exceeded"), InvalidAnswer),
        (OpenAI, choice(OpenAI, json!({"message": {"content": "{"}, "finish_reason": "error"})), ProviderUnavailable),
        (OpenAI, good(OpenAI).with("choices", json!([])), InvalidAnswer),
        (Ollama, good(Ollama).with("done", json!(false)), InvalidAnswer),
    ] {
        let (outcome, requests) = call(api, [scripted.header("retry-after", "0"), good(api)]).await;
        let reply = outcome.unwrap();
        assert_eq!((reply.text.unwrap_err().reason, reply.tokens.is_some(), requests), (reason, true, 1));
    }
}

#[tokio::test]
async fn an_answer_that_ollama_fetched_from_elsewhere_is_an_error_that_says_so() {
    let forwarded = good(Ollama).with("remote_host", json!("https://remote.test:443"));
    let problem = call(Ollama, [forwarded]).await.0.unwrap().text.unwrap_err();
    assert!(problem.reason == Reason::ProviderRejected && problem.message.contains("remote host (remote.test)"));
}

#[tokio::test]
async fn thinking_is_left_out_of_the_answer() {
    let quoting = r#"{"summary":"It printed </think>."}"#;
    for api in APIS {
        let text = async |text: &str| call(api, [answer(api, text, Ending::Done)]).await.0.unwrap().text.ok();
        for thinking in ["", "<think>Maybe {\"a\":1}</think>\n\n", "Maybe.\n</think>", " <thought>Hm</thought>"] {
            assert_eq!(text(&format!("{thinking}{quoting}")).await.as_deref(), Some(quoting), "{api} {thinking}");
        }
        assert_eq!(text(&format!("<think>Maybe {ANSWER}")).await, None);
    }
}

#[tokio::test]
async fn usage_covers_the_cache_and_thinking_or_is_unknown() {
    let tokens = async |api, scripted| {
        let reply = call(api, [scripted]).await.0.unwrap();
        assert_eq!(reply.text.unwrap(), ANSWER);
        reply.tokens
    };
    for api in APIS {
        assert_eq!(tokens(api, good(api)).await, Some(Tokens { input: 20, output: 3 }));
        for count in [Value::Null, json!(0), json!(-1), json!(u64::MAX), json!("many")] {
            let usage =
                json!({"prompt_tokens": count, "completion_tokens": 3, "input_tokens": count, "output_tokens": 3});
            assert_eq!(tokens(api, good(api).with("usage", usage).with("prompt_eval_count", count)).await, None);
        }
        assert_eq!(tokens(api, good(api).with("usage", Value::Null).with("eval_count", Value::Null)).await, None);
    }
    let gemini = good(OpenAI).with("usage", json!({"prompt_tokens": 20, "completion_tokens": 3, "total_tokens": 90}));
    assert_eq!(tokens(OpenAI, gemini).await, Some(Tokens { input: 20, output: 70 }));
}

#[tokio::test]
async fn an_oversized_or_foreign_reply_has_an_unknown_cost() {
    let huge = "x".repeat(1 << 20);
    for api in APIS {
        for scripted in [answer(api, &huge, Ending::Done), reply(200, json!("<html>")), reply(200, json!([1]))] {
            let reply = call(api, [scripted]).await.0.unwrap();
            assert_eq!((reply.text.unwrap_err().reason, reply.tokens), (Reason::InvalidAnswer, None));
        }
        assert_eq!(call(api, [error(api, 500, &huge)]).await.0.unwrap_err().reason, Reason::ProviderUnavailable);
    }
}

#[tokio::test]
async fn a_gateways_failure_may_have_been_paid_for() {
    for api in APIS {
        for status in [200, 502, 504] {
            let (outcome, requests) =
                call(api, [error(api, status, "upstream failed").header("retry-after", "0")]).await;
            let reply = outcome.unwrap();
            assert_eq!(
                (reply.text.unwrap_err().reason, reply.tokens, requests),
                (Reason::ProviderUnavailable, None, 1)
            );
        }
    }
}

#[tokio::test]
async fn no_redirect_is_followed() {
    for api in APIS {
        let elsewhere = Mock::start([good(api)]).await;
        for status in [301, 302, 303, 307, 308] {
            let problem = call(api, [reply(status, json!("")).header("location", &elsewhere.url)]).await.0.unwrap_err();
            assert!(problem.reason == Reason::ProviderRejected && problem.message.contains("Redirects"), "{problem}");
        }
        assert!(elsewhere.requests().is_empty());
    }
}

#[tokio::test]
async fn a_server_that_echoes_the_key_gets_it_no_further() {
    for api in APIS {
        for scripted in [
            error(api, 400, &format!("bad header {KEY}")),
            error(api, 500, &format!("{} {KEY}", "x".repeat(285))),
            answer(api, &format!("{{\"summary\":\"{KEY}\"}}"), Ending::Done).with("model", json!(KEY)),
            good(api).with("remote_host", json!(format!("https://{KEY}.test"))),
        ] {
            let outcome = format!("{:?}", call(api, [scripted]).await.0);
            assert!(!outcome.contains("key-0123"), "{outcome}");
        }
    }
}

/// Takes one request, and sends the start of a reply.
async fn half_a_reply(listener: &TcpListener) -> TcpStream {
    let (mut stream, _) = listener.accept().await.unwrap();
    assert!(stream.read(&mut [0; 1 << 16]).await.unwrap() > 0);
    stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 999\r\n\r\n{").await.unwrap();
    stream
}

#[tokio::test]
async fn giving_up_on_a_slow_reply_hangs_up() {
    for api in APIS {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (adapter, prompt) = (adapter(api, &format!("http://{}", listener.local_addr().unwrap())), prompt());
        let stream = tokio::select! {
            _ = adapter.complete(&prompt) => None,
            stream = half_a_reply(&listener) => Some(stream),
        };
        // Ends only when the other side closes or resets.
        let _ = stream.unwrap().read_to_end(&mut Vec::new()).await;
    }
}

#[tokio::test]
async fn a_broken_reply_may_have_been_billed_and_a_failed_handshake_cannot() {
    for api in APIS {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let outcome = async |scheme: &str| {
            let (adapter, prompt) = (adapter(api, &format!("{scheme}://{}", listener.local_addr().unwrap())), prompt());
            tokio::join!(adapter.complete(&prompt), async { drop(half_a_reply(&listener).await) }).0
        };
        let reply = outcome("http").await.unwrap();
        assert_eq!((reply.text.unwrap_err().reason, reply.tokens), (Reason::ProviderUnavailable, None));
        assert_eq!(outcome("https").await.unwrap_err().reason, Reason::ProviderUnavailable);
    }
}
