//! A bearer token from the one directory that is mounted for them.
//!
//! A provider names both the file and the server that gets it, so it must never reach the broker's own secrets.

use std::{io, path::Path};

use forgeyard_domain::reason::{Problem, Reason};
use tokio::{fs, io::AsyncReadExt};

const MAX_BYTES: u64 = 64 << 10;

#[derive(Debug, thiserror::Error)]
enum TokenError {
    #[error("the chart's broker.tokenVolume is not set")]
    NoDirectory,
    #[error("it is outside broker.tokenVolume")]
    Outside,
    #[error("it is empty, too large or not a plain file")]
    NoToken,
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

pub(super) async fn read(directory: Option<&Path>, name: &str) -> Result<String, Problem> {
    let token = confined(directory, name).await;
    token.map_err(|error| Reason::CredentialsUnavailable.because(format!("Cannot use the tokenFile {name}: {error}.")))
}

async fn confined(directory: Option<&Path>, name: &str) -> Result<String, TokenError> {
    let directory = fs::canonicalize(directory.ok_or(TokenError::NoDirectory)?).await?;
    // The kubelet rotates a file by swapping links, so links are followed, but not out of the directory.
    let path = fs::canonicalize(directory.join(name)).await?;
    if !path.starts_with(&directory) {
        return Err(TokenError::Outside);
    }
    let metadata = fs::metadata(&path).await?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(TokenError::NoToken);
    }
    let mut token = String::new();
    fs::File::open(path).await?.take(MAX_BYTES).read_to_string(&mut token).await?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty()).ok_or(TokenError::NoToken)
}

#[cfg(test)]
mod tests {
    use std::{fs, os::unix::fs::symlink};

    use super::*;

    #[tokio::test]
    async fn a_token_is_read_afresh_through_the_kubelets_links() {
        let root = tempfile::tempdir().unwrap();
        symlink("..data/gateway", root.path().join("gateway")).unwrap();
        for token in ["first", "second"] {
            fs::create_dir(root.path().join(token)).unwrap();
            fs::write(root.path().join(token).join("gateway"), format!("{token}\n")).unwrap();
            symlink(token, root.path().join("..new")).unwrap();
            fs::rename(root.path().join("..new"), root.path().join("..data")).unwrap();
            assert_eq!(read(Some(root.path()), "gateway").await.unwrap(), token);
        }
    }

    #[tokio::test]
    async fn only_a_token_inside_the_directory_is_read() {
        let root = tempfile::tempdir().unwrap();
        let (tokens, key) = (root.path().join("tokens"), root.path().join("tokens.key"));
        fs::create_dir(&tokens).unwrap();
        fs::write(&key, "signing key").unwrap();
        symlink(&key, tokens.join("link")).unwrap();
        fs::write(tokens.join("blank"), "\n").unwrap();
        fs::write(tokens.join("huge"), "x".repeat(1 << 17)).unwrap();
        for name in ["../tokens.key", key.to_str().unwrap(), "link"] {
            assert!(matches!(confined(Some(&tokens), name).await, Err(TokenError::Outside)), "{name}");
        }
        for name in ["blank", "huge", "."] {
            assert!(matches!(confined(Some(&tokens), name).await, Err(TokenError::NoToken)), "{name}");
        }
        assert!(matches!(confined(None, key.to_str().unwrap()).await, Err(TokenError::NoDirectory)));
        assert_eq!(read(Some(&tokens), "absent").await.unwrap_err().reason, Reason::CredentialsUnavailable);
    }
}
