//! Getting verified weights into a directory that other pods may share.

use std::{
    io::Read,
    path::{Path, PathBuf},
    time::Duration,
};

use forgeyard_domain::{
    digest::Digest,
    reason::{Problem, Reason},
    text::error_chain,
};
use forgeyard_service::{Outbound, OutboundError};
use reqwest::{Client, StatusCode, header::RANGE};
use sha2::{Digest as _, Sha256};
use tokio::{fs, io::AsyncWriteExt, task::spawn_blocking};

const TRIES: u32 = 4;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where the files are, or are to go
    #[arg(long)]
    dir: PathBuf,
    /// Where to download from. Without it the files are only verified
    #[arg(long)]
    base_url: Option<String>,
    #[arg(long = "file", value_name = "NAME=SHA256", value_parser = parse_file, required = true)]
    files: Vec<(String, Digest)>,
    /// Where to leave the reason for a failure
    #[arg(long, default_value = "/dev/termination-log")]
    termination_log: PathBuf,
    #[command(flatten)]
    outbound: Outbound,
}

fn parse_file(text: &str) -> Result<(String, Digest), String> {
    let (name, sha256) = text.split_once('=').ok_or("expected NAME=SHA256")?;
    Ok((name.to_owned(), format!("sha256:{sha256}").parse().map_err(|_| "expected 64 hex digits after =")?))
}

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("the server answered {0}")]
    Status(StatusCode),
    #[error("{}", error_chain(.0))]
    Network(reqwest::Error),
    #[error(transparent)]
    Disk(#[from] std::io::Error),
    #[error(transparent)]
    Outbound(#[from] OutboundError),
    #[error("its SHA-256 is {}", .0.hex())]
    Mismatch(Digest),
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        // A redirect's URL may be signed.
        Self::Network(error.without_url())
    }
}

pub(crate) async fn run(args: Args) -> Result<(), Problem> {
    let outcome = tokio::select! {
        outcome = provide_all(&args) => outcome,
        () = forgeyard_service::terminated() => Err(Reason::PodLost.because("The pod was stopped while it fetched weights.")),
    };
    if let Err(problem) = &outcome {
        // The operator falls back on the exit code.
        let _ = fs::write(&args.termination_log, serde_json::json!(problem).to_string()).await;
    }
    outcome
}

async fn provide_all(args: &Args) -> Result<(), Problem> {
    for (name, expected) in &args.files {
        let path = args.dir.join(name);
        let url = args.base_url.as_ref().map(|base| format!("{}/{name}", base.trim_end_matches('/')));
        let outcome = match &url {
            Some(url) => fetch(&args.outbound, url, &path, *expected).await,
            None => verify(&path, *expected).await,
        };
        let from = url.as_deref().unwrap_or("the volume");
        outcome.map_err(|error| match error {
            FetchError::Mismatch(_) => Reason::ChecksumMismatch.because(format!(
                "{name} from {from} is not the file that the provider pins: {error}, not {}.",
                expected.hex()
            )),
            _ => Reason::WeightsUnavailable.because(format!("Cannot get {name} from {from}: {error}.")),
        })?;
    }
    Ok(())
}

async fn fetch(outbound: &Outbound, url: &str, path: &Path, expected: Digest) -> Result<(), FetchError> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent).await?;
    }
    // Pods that share a cache take turns, so that only the first downloads.
    let lock = std::fs::File::create(path.with_added_extension("lock"))?;
    let _lock = spawn_blocking(move || lock.lock().map(|()| lock)).await.map_err(std::io::Error::from)??;
    if verify(path, expected).await.is_ok() {
        tracing::info!(path = %path.display(), "reusing cached weights");
        return Ok(());
    }

    let http = Client::builder().connect_timeout(Duration::from_secs(15)).read_timeout(Duration::from_secs(60));
    let http = outbound.proxied(http)?.build()?;
    let partial = path.with_added_extension("partial");
    let mut tries = 1;
    loop {
        let have = fs::metadata(&partial).await.map_or(0, |metadata| metadata.len());
        let error = match download(&http, url, &partial, have).await {
            Ok(()) => match verify(&partial, expected).await {
                Ok(()) => return Ok(fs::rename(&partial, path).await?),
                Err(error) => {
                    fs::remove_file(&partial).await?;
                    error
                }
            },
            Err(error) => error,
        };
        let may_pass = match &error {
            FetchError::Network(_) => true,
            FetchError::Status(status) => status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS,
            // The bad bytes may be those that an earlier pod left.
            FetchError::Mismatch(_) => have > 0,
            FetchError::Disk(_) | FetchError::Outbound(_) => false,
        };
        if !may_pass || tries == TRIES {
            return Err(error);
        }
        tracing::warn!(%error, "trying again");
        tokio::time::sleep(Duration::from_millis(250 << tries)).await;
        tries += 1;
    }
}

/// Completes `partial`, of which `have` bytes are there already.
async fn download(http: &Client, url: &str, partial: &Path, have: u64) -> Result<(), FetchError> {
    tracing::info!(url, from_byte = have, "downloading");
    let request = if have > 0 { http.get(url).header(RANGE, format!("bytes={have}-")) } else { http.get(url) };
    let mut response = request.send().await?;
    let mut file = match response.status() {
        StatusCode::OK => fs::File::create(partial).await?,
        StatusCode::PARTIAL_CONTENT => fs::OpenOptions::new().append(true).open(partial).await?,
        StatusCode::RANGE_NOT_SATISFIABLE if have > 0 => return Ok(()),
        status => return Err(FetchError::Status(status)),
    };
    let copied = async {
        while let Some(chunk) = response.chunk().await? {
            file.write_all(&chunk).await?;
        }
        Ok(())
    };
    let copied = copied.await;
    file.flush().await?;
    copied
}

async fn verify(path: &Path, expected: Digest) -> Result<(), FetchError> {
    let mut file = std::fs::File::open(path)?;
    let hash = move || -> std::io::Result<Digest> {
        let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 20]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(<[u8; 32]>::from(hasher.finalize()).into()),
                read => hasher.update(&buffer[..read]),
            }
        }
    };
    let actual = spawn_blocking(hash).await.map_err(std::io::Error::from)??;
    if actual == expected { Ok(()) } else { Err(FetchError::Mismatch(actual)) }
}

#[cfg(test)]
mod tests;
