//! Pulling an image from a mirror. The chart's `forgeyard.image` does the same for the Deployments.

/// `image` with its registry's host replaced by `mirror`, which may have a path. The rest of the name is kept.
pub(super) fn mirrored(image: &str, mirror: &str) -> String {
    let mirror = mirror.trim_end_matches('/');
    if image.strip_prefix(mirror).is_some_and(|rest| rest.starts_with('/')) {
        return image.to_owned();
    }
    let (host, path) = match image.split_once('/') {
        Some((host, path)) if host == "localhost" || host.contains(['.', ':']) => (host, path),
        _ => ("docker.io", image),
    };
    let library = if host == "docker.io" && !path.contains('/') { "library/" } else { "" };
    format!("{mirror}/{library}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_is_replaced() {
        for (image, path) in [
            ("ghcr.io/ggml-org/llama.cpp:server", "ggml-org/llama.cpp:server"),
            ("vllm/vllm-openai@sha256:ab", "vllm/vllm-openai@sha256:ab"),
            ("localhost/forgeyard-ai:0.1.0", "forgeyard-ai:0.1.0"),
            ("registry:5000/engine", "engine"),
            ("busybox:1.37", "library/busybox:1.37"),
            ("mirror.test/ai/engine", "engine"),
            ("mirror.test/aid/engine", "aid/engine"),
        ] {
            assert_eq!(mirrored(image, "mirror.test/ai/"), format!("mirror.test/ai/{path}"));
        }
    }
}
