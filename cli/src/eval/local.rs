//! An evaluation with no cluster, by the same steps that the broker takes.

use std::time::Duration;

use forgeyard_advisor::Room;
use forgeyard_crds::AiEvaluation;
use forgeyard_domain::{
    budget::{Price, Usage},
    digest::Digest,
    evaluation::{CaseScore, Examinee, Scores, prompts},
    model::Tokens,
    reason::{Problem, Reason},
    recommendation::MAX_NAME_BYTES,
    text::one_line,
};
use forgeyard_evaluation::{Staged, Suite};
use forgeyard_evidence::Redactor;
use forgeyard_providers::Adapter;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::{
    resume::{Done, Resume},
    suite,
};
use crate::{
    args::Eval,
    error::CliError,
    files,
    local::{ApiKey, adapter, model_key},
    progress::Progress,
};

fn examinee(provider: &str, suite: &Suite) -> Examinee {
    let (provider, suite) = (provider.to_owned(), suite.digest());
    Examinee { provider, configuration: None, model: None, model_version: None, prompts: prompts(), suite }
}

pub(super) fn by_rules(suite: &Suite, redactor: &Redactor) -> Result<Scores, CliError> {
    let cases = suite.stage(redactor)?.iter().map(Staged::by_rules).collect();
    Ok(Scores::of(examinee("rules", suite), cases, Usage::default(), Timestamp::now()))
}

pub(super) async fn evaluate(asked: &Eval) -> Result<Scores, CliError> {
    let key = model_key(&asked.model)?;
    let (redactor, suite) = (files::redactor(&asked.redaction, key.clone())?, suite::read(&asked.suite)?);
    let Some(mut model) = adapter(&asked.model, key).map_err(CliError::ModelFailed)? else {
        return by_rules(&suite, &redactor);
    };
    model.sampling.temperature.clone_from(&asked.temperature);
    let Adapter { server, context_window, max_output_tokens, sampling, .. } = &model;
    let settings = json!([
        server.api,
        server.base_url,
        server.api_version,
        model.model,
        context_window,
        max_output_tokens,
        sampling
    ]);
    let configuration = Some(Digest::of(settings.to_string()));
    let mut of = Examinee { configuration, model: Some(model.model.clone()), ..examinee("cli", &suite) };
    let cases = suite.stage(&redactor)?;
    let mut resume = Resume::open(asked.resume.as_deref(), &mut of)?;

    let deadline = Instant::now()
        + asked.timeout.map_or(Duration::from_secs(AiEvaluation::DEFAULT_SECONDS), SignedDuration::unsigned_abs);
    let mut progress = Progress::default();
    for (position, case) in cases.iter().enumerate().skip(resume.done.len()) {
        let place = format!("case {} of {}", position + 1, cases.len());
        progress.say(&format!("Asking {place}: {}", case.name()));
        let left = asked.max_total_tokens.unwrap_or(AiEvaluation::DEFAULT_TOKENS) - resume.usage().tokens();
        let late = |_| Err(Reason::DeadlineExceeded.because("It did not finish within --timeout."));
        let done = timeout_at(deadline, put(case, &model, left)).await.unwrap_or_else(late).and_then(
            |(score, usage, version)| {
                let model_version = version.map(|it| one_line(&redactor.line(&it), MAX_NAME_BYTES));
                of.followed_by(Examinee { model_version, ..of.clone() }).map(|()| Done { of: of.clone(), score, usage })
            },
        );
        resume.add(done.map_err(|Problem { reason, message }| {
            let kept =
                if asked.resume.is_some() { "Run it again to go on" } else { "With --resume FILE, scores are kept" };
            CliError::Failed(format!("it stopped at {place} ({reason}). {} {kept}.", redactor.line(&message)))
        })?)?;
    }
    let price = Price { input_per_million: asked.input_price, output_per_million: asked.output_price, gpu_hour: None };
    let usage = price.bill(resume.usage().input_tokens, resume.usage().output_tokens, 0);
    Ok(Scores::of(of, resume.done.into_iter().map(|done| done.score).collect(), usage, Timestamp::now()))
}

/// With what it used, and the version that answered.
async fn put(
    case: &Staged,
    model: &Adapter<ApiKey>,
    tokens_left: i64,
) -> Result<(CaseScore, Usage, Option<String>), Problem> {
    let (context_window, output_tokens) = (model.context_window, model.max_output_tokens);
    let room = |paid: Tokens| Room {
        context_window,
        output_tokens,
        affordable_tokens: tokens_left - paid.input - paid.output - output_tokens,
    };
    let started = Instant::now();
    let answered = case.put_to(model, room).await;
    let score = CaseScore { latency_ms: started.elapsed().as_millis() as i64, ..answered.advice? };
    Ok((score, Price::default().bill(answered.tokens.input, answered.tokens.output, 0), answered.model_version))
}
