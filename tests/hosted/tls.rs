//! HTTPS, where `SSL_CERT_FILE` can name the roots to trust.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use typed_output::hosted::Hosted;
use typed_output::provider::Fault;

use crate::server::{DONE, Response, Server, finish, text};
use crate::{City, PARIS, failure, model, tries};

/// A listener that speaks `protocol` over TLS, with its base URL and its certificate.
async fn listen(protocol: &str) -> (TcpListener, TlsAcceptor, String, String) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    #[allow(deprecated, reason = "the library uses ring too")]
    let mut config = ServerConfig::builder_with_provider(Arc::new(ring::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![identity.cert.der().clone()], identity.signing_key.into())
        .unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}/v1", listener.local_addr().unwrap());
    (listener, Arc::new(config).into(), url, identity.cert.pem())
}

/// A server that speaks only HTTP/2. Gives the base URL and the certificate.
async fn http2() -> (String, String) {
    let (listener, acceptor, url, certificate) = listen("h2").await;
    tokio::spawn(async move {
        let socket = acceptor.accept(listener.accept().await.unwrap().0).await.unwrap();
        let mut connection = h2::server::handshake(socket).await.unwrap();
        let mut requests = Vec::new();
        while let Some(Ok((request, mut respond))) = connection.accept().await {
            requests.push(request);
            let head = http::Response::builder().header("content-type", "text/event-stream");
            let mut body = respond.send_response(head.body(()).unwrap(), false).unwrap();
            body.send_data((text(PARIS) + &finish("stop") + DONE).into(), true).unwrap();
        }
    });
    (url, certificate)
}

/// Puts TLS in front of `server`. Gives the base URL and the certificate.
async fn secure(server: &Server) -> (String, String) {
    let (listener, acceptor, url, certificate) = listen("http/1.1").await;
    let address = server.address.clone();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            if let Ok(mut outer) = acceptor.accept(socket).await {
                let mut inner = TcpStream::connect(&address).await.unwrap();
                let _closed = tokio::io::copy_bidirectional(&mut outer, &mut inner).await;
            }
        }
    });
    (url, certificate)
}

/// A test can't safely change its own environment, so this one runs itself as a child.
#[tokio::test]
async fn only_a_trusted_server_gets_the_request() {
    const CHILD_URLS: &str = "HOSTED_TEST_URLS";
    if let Ok(urls) = env::var(CHILD_URLS) {
        let at = |url| Hosted::compatible("tiny", url).key("sk-test");
        let [trusted, http2, stranger] = urls.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        for url in [trusted, http2] {
            model(at(url)).agent().answer::<City>().ask("A city?").await.unwrap();
        }
        assert!(CryptoProvider::get_default().is_none(), "that is the application's to choose");
        let error = failure(at(stranger)).await;
        assert!(error.fault == Fault::Setup && error.message.contains("certificate"), "{error}");

        let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://{}/v1", silent.local_addr().unwrap());
        let error =
            failure(at(&url).connect_timeout(Duration::from_millis(50)).retry(tries(1))).await;
        assert!(error.message.contains("connecting timed out"), "{error}");
        return;
    }

    let server = Server::start([Response::says(PARIS)]).await;
    let ((trusted, certificate), (stranger, _)) = (secure(&server).await, secure(&server).await);
    let roots = tempfile::NamedTempFile::new().unwrap();
    let (http2, its_certificate) = http2().await;
    std::fs::write(&roots, certificate + &its_certificate).unwrap();
    let mut child = std::process::Command::new(env::current_exe().unwrap());
    child
        .args(["--exact", std::thread::current().name().unwrap()])
        .env("SSL_CERT_FILE", roots.path())
        .env(CHILD_URLS, format!("{trusted} {http2} {stranger}"));
    let output = tokio::task::spawn_blocking(move || child.output()).await.unwrap().unwrap();

    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn a_proxy_gets_its_login_and_the_key_goes_inside_the_tunnel() {
    let server = Server::start([Response::says(PARIS)]).await;
    let (url, certificate) = secure(&server).await;
    let target = url.split('/').nth(2).unwrap().to_owned();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy = format!("http://me:pw@{}", listener.local_addr().unwrap());
    let client = || {
        let root = reqwest::Certificate::from_pem(certificate.as_bytes()).unwrap();
        reqwest::Client::builder()
            .proxy(reqwest::Proxy::all(&proxy).unwrap())
            .tls_certs_only([root])
    };
    let provider = server.provider().base_url(url).header("api-key", "hunter2").client(client);
    let agent = model(provider).agent().answer::<City>();

    let mut outer = String::new();
    let relay = async {
        let mut socket = BufReader::new(listener.accept().await?.0);
        while socket.read_line(&mut outer).await? > "\r\n".len() {}
        socket.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
        tokio::io::copy_bidirectional(&mut socket, &mut TcpStream::connect(&target).await?).await
    };
    tokio::select! {
        reply = agent.ask("A city?").into_future() => assert_eq!(reply.unwrap().text, PARIS),
        ended = relay => panic!("the proxy ended first: {ended:?}"),
    }
    assert!(outer.starts_with(&format!("CONNECT {target} ")), "{outer}");
    assert!(outer.contains("Basic bWU6cHc=") && !outer.contains("hunter2"), "{outer}");
    let inner = &server.received()[0].headers;
    assert!(inner["api-key"] == "hunter2" && !format!("{inner:?}").contains("Basic"), "{inner:?}");
}
