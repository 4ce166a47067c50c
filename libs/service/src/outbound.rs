//! The installation's proxy and private CA.
//!
//! They are flags and not the usual variables, which every client in the process would obey.

use std::path::PathBuf;

use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};

#[derive(clap::Args, Default)]
pub struct Outbound {
    /// The URL of an HTTP proxy for what is outside the cluster
    #[arg(long)]
    pub proxy: Option<String>,
    /// Domains, addresses and CIDR ranges to reach without the proxy, separated by commas
    #[arg(long, default_value = "")]
    pub no_proxy: String,
    #[arg(long, env = "FORGEYARD_PROXY_USERNAME", hide_env_values = true)]
    pub proxy_username: Option<String>,
    #[arg(long, env = "FORGEYARD_PROXY_PASSWORD", hide_env_values = true)]
    pub proxy_password: Option<String>,
    /// PEM certificates to trust as well as the system's
    #[arg(long)]
    pub ca_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum OutboundError {
    // Not quoted, since it may hold a password.
    #[error("the proxy's URL is not a valid HTTP address")]
    Proxy,
    #[error("cannot read the private CA at {0}: {1}")]
    CaUnreadable(PathBuf, std::io::Error),
    #[error("the private CA at {0} holds no PEM certificate")]
    NoCertificate(PathBuf),
    #[error("cannot set up HTTP: {0}")]
    Client(#[from] reqwest::Error),
}

impl Outbound {
    /// Trusts the private CA, and takes no proxy.
    pub fn direct(&self, builder: ClientBuilder) -> Result<ClientBuilder, OutboundError> {
        let builder = builder.no_proxy();
        let Some(path) = &self.ca_file else { return Ok(builder) };
        let pem = std::fs::read(path).map_err(|error| OutboundError::CaUnreadable(path.clone(), error))?;
        let certificates = Certificate::from_pem_bundle(&pem).ok().filter(|certificates| !certificates.is_empty());
        Ok(builder.tls_certs_merge(certificates.ok_or_else(|| OutboundError::NoCertificate(path.clone()))?))
    }

    /// Trusts the private CA, and takes the proxy if there is one.
    pub fn proxied(&self, builder: ClientBuilder) -> Result<ClientBuilder, OutboundError> {
        let builder = self.direct(builder)?;
        let Some(url) = &self.proxy else { return Ok(builder) };
        let mut proxy = Proxy::all(url).map_err(|_| OutboundError::Proxy)?;
        if let Some(username) = &self.proxy_username {
            // A value that was saved with `echo` ends in a line feed.
            let password = self.proxy_password.as_deref().unwrap_or_default().trim_end_matches(['\r', '\n']);
            proxy = proxy.basic_auth(username.trim(), password);
        }
        Ok(builder.proxy(proxy.no_proxy(NoProxy::from_string(&self.no_proxy))))
    }
}

#[cfg(test)]
mod tests {
    use axum::Router;
    use axum_server::{Handle, tls_rustls::RustlsConfig};
    use reqwest::Client;
    use tempfile::NamedTempFile;
    use tokio::{
        io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
        net::{TcpListener, TcpStream},
        sync::mpsc,
    };

    use super::*;

    /// The address of an HTTPS server, and the one certificate that vouches for it.
    async fn private_server() -> (String, NamedTempFile) {
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let tls =
            RustlsConfig::from_pem(made.cert.pem().into(), made.signing_key.serialize_pem().into()).await.unwrap();
        let (handle, ca) = (Handle::new(), NamedTempFile::new().unwrap());
        std::fs::write(&ca, made.cert.pem()).unwrap();
        let server =
            axum_server::bind_rustls(std::net::SocketAddr::from(([127, 0, 0, 1], 0)), tls).handle(handle.clone());
        tokio::spawn(server.serve(Router::new().fallback("private").into_make_service()));
        (handle.listening().await.unwrap().to_string(), ca)
    }

    /// The URL of a proxy that tunnels to `target`, and the head of each request to it.
    async fn proxy_to(target: String) -> (String, mpsc::UnboundedReceiver<String>) {
        let (listener, (tell, heads)) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), mpsc::unbounded_channel());
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(async move {
            loop {
                let (mut client, mut head) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
                while client.read_line(&mut head).await.unwrap() > 2 {}
                tell.send(head).unwrap();
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
                let mut server = TcpStream::connect(&target).await.unwrap();
                tokio::spawn(async move { tokio::io::copy_bidirectional(&mut client, &mut server).await });
            }
        });
        (url, heads)
    }

    async fn reaches(builder: Result<ClientBuilder, OutboundError>, address: &str) -> bool {
        builder.unwrap().build().unwrap().get(format!("https://{address}")).send().await.is_ok()
    }

    #[tokio::test]
    async fn a_private_server_is_reached_with_its_ca_and_through_the_proxy_unless_exempt() {
        let (address, ca) = private_server().await;
        let (proxy, mut heads) = proxy_to(address.clone()).await;
        assert!(!reaches(Outbound::default().proxied(Client::builder()), &address).await);
        let outbound = Outbound {
            proxy: Some(proxy),
            no_proxy: ".svc".into(),
            proxy_username: Some("user".into()),
            proxy_password: Some("p@ss\n".into()),
            ca_file: Some(ca.path().into()),
        };
        assert!(reaches(outbound.proxied(Client::builder()), &address).await);
        let head = heads.try_recv().unwrap();
        assert!(head.starts_with(&format!("CONNECT {address} ")) && head.contains("Basic dXNlcjpwQHNz\r\n"), "{head}");

        assert!(reaches(outbound.direct(Client::builder()), &address).await);
        let exempt = Outbound { no_proxy: ".svc,127.0.0.0/8".into(), ..outbound };
        assert!(reaches(exempt.proxied(Client::builder()), &address).await);
        assert!(heads.try_recv().is_err());
    }

    #[test]
    fn bad_settings_are_errors() {
        let error = |outbound: Outbound| outbound.proxied(Client::builder()).unwrap_err();
        let empty = NamedTempFile::new().unwrap();
        let trusting = |path: PathBuf| error(Outbound { ca_file: Some(path), ..Outbound::default() });
        assert!(matches!(trusting(empty.path().into()), OutboundError::NoCertificate(_)));
        assert!(matches!(trusting(empty.path().join("none")), OutboundError::CaUnreadable(..)));
        assert!(matches!(
            error(Outbound { proxy: Some("http://[".into()), ..Outbound::default() }),
            OutboundError::Proxy
        ));
    }
}
