//! Connections: TCP, TLS and proxies. No client here follows a redirect, which would hand the
//! prompt, and perhaps the key, to a server that nobody chose.

use std::error::Error;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{Request, Response, Uri};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::legacy::{self, Builder};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::{Handle, RuntimeFlavor};
use tower_service::Service;

use super::address::is_loopback;
use output_runtime::provider::ProviderError;

pub(super) type BoxError = Box<dyn Error + Send + Sync>;
pub(super) type RawBody = UnsyncBoxBody<Bytes, BoxError>;
/// Connections for the caller's runtime, and for ours. One works only while its runtime is driven,
/// and the caller's may be blocked in `wait`.
type Pools<C> = Box<[legacy::Client<Timed<HttpsConnector<C>>, Full<Bytes>>; 2]>;

/// Shorter than the time after which routers tend to forget a silent connection.
const KEEPALIVE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) enum Client {
    Direct(Pools<HttpConnector>),
    Proxied(Pools<Tunnel<HttpsConnector<HttpConnector>>>),
    #[cfg(feature = "reqwest")]
    Reqwest([reqwest::Client; 2]),
}

/// Why a request got no response.
pub(super) struct Unanswered {
    pub cause: BoxError,
    /// There was a connection, and it closed.
    pub hung_up: bool,
}

impl Client {
    pub(super) fn new(endpoint: &Uri, connect_timeout: Duration) -> Result<Self, ProviderError> {
        let proxy = Matcher::from_env().intercept(endpoint).filter(|_| !is_loopback(endpoint));
        Self::through(proxy, endpoint, connect_timeout)
    }

    fn through(
        proxy: Option<Intercept>,
        endpoint: &Uri,
        connect_timeout: Duration,
    ) -> Result<Self, ProviderError> {
        let hops = [Some(endpoint), proxy.as_ref().map(|proxy| proxy.uri())];
        let secure = hops.iter().flatten().any(|uri| uri.scheme_str() == Some("https"));
        let tls = tls(secure)
            .map_err(|error| ProviderError::setup(format!("TLS can't be set up: {error}")))?;

        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(KEEPALIVE));
        let direct = HttpsConnector::from((tcp, tls.clone()));
        let Some(proxy) = proxy else { return Ok(Self::Direct(pools(direct, connect_timeout))) };

        if !matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
            return Err(ProviderError::setup(
                "the proxy in the environment is not an HTTP one: list the server in NO_PROXY, \
                 or use the `reqwest` feature",
            ));
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), direct);
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        Ok(Self::Proxied(pools(HttpsConnector::from((tunnel, tls)), connect_timeout)))
    }

    #[cfg(feature = "reqwest")]
    pub(super) fn reqwest(
        builder: impl Fn() -> reqwest::ClientBuilder,
    ) -> Result<Self, ProviderError> {
        let build = || {
            let client = builder().redirect(reqwest::redirect::Policy::none()).build();
            client.map_err(|error| ProviderError::setup(super::failure::describe(&error)))
        };
        Ok(Self::Reqwest([build()?, build()?]))
    }

    pub(super) async fn send(
        &self,
        request: Request<Bytes>,
    ) -> Result<Response<RawBody>, Unanswered> {
        let side = usize::from(Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread);
        let response = match self {
            Self::Direct(pools) => pools[side].request(request.map(Full::new)),
            Self::Proxied(pools) => pools[side].request(request.map(Full::new)),
            #[cfg(feature = "reqwest")]
            Self::Reqwest(clients) => return Box::pin(send_with(&clients[side], request)).await,
        };
        match response.await {
            Ok(response) => Ok(response.map(|body| body.map_err(Into::into).boxed_unsync())),
            Err(error) => Err(Unanswered { hung_up: !error.is_connect(), cause: error.into() }),
        }
    }
}

#[cfg(feature = "reqwest")]
async fn send_with(
    client: &reqwest::Client,
    request: Request<Bytes>,
) -> Result<Response<RawBody>, Unanswered> {
    let cause = |error: reqwest::Error| error.without_url().into();
    match async { client.execute(request.try_into()?).await }.await {
        Ok(response) => Ok(Response::from(response).map(|body| body.map_err(cause).boxed_unsync())),
        Err(error) => Err(Unanswered {
            hung_up: error.is_request() && !error.is_connect() && !error.is_timeout(),
            cause: cause(error),
        }),
    }
}

fn pools<C>(connector: HttpsConnector<C>, limit: Duration) -> Pools<C>
where
    Timed<HttpsConnector<C>>: Connect + Clone,
{
    let mut builder = Builder::new(TokioExecutor::new());
    builder.pool_timer(TokioTimer::new());
    let timed = Timed { connector, limit };
    Box::new([builder.build(timed.clone()), builder.build(timed)])
}

/// The crypto provider is this client's own: the process-wide one is the application's to choose.
fn tls(secure: bool) -> Result<Arc<ClientConfig>, rustls::Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    let builder =
        ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
    let builder = match secure {
        true => builder.with_platform_verifier()?,
        // Plain HTTP must work on a machine with no root certificates.
        false => builder.with_root_certificates(RootCertStore::empty()),
    };
    Ok(Arc::new(builder.with_no_client_auth()))
}

/// Puts one time limit on the look-up, the connection, any tunnel and the handshake.
#[derive(Clone)]
pub(super) struct Timed<C> {
    connector: C,
    limit: Duration,
}

impl<C: Service<Uri, Error = BoxError, Future: Send + 'static>> Service<Uri> for Timed<C> {
    type Response = C::Response;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<C::Response, BoxError>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.connector.poll_ready(cx)
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let stalled = match uri.scheme_str() {
            Some("https") => "connecting timed out; if the server has no TLS, use http://",
            _ => "connecting timed out",
        };
        let connecting = tokio::time::timeout(self.limit, self.connector.call(uri));
        Box::pin(async move { connecting.await.map_err(|_| io::Error::other(stalled))? })
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::*;

    /// Not a test of `Hosted`, which never takes a loopback address through a proxy.
    #[test]
    fn a_proxy_gets_its_login_and_the_key_goes_inside_the_tunnel() {
        let [proxy, server] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let target = server.local_addr().unwrap();
        let endpoint: Uri = format!("http://{target}/v1").parse().unwrap();
        let matcher =
            Matcher::builder().all(format!("http://me:pw@{}", proxy.local_addr().unwrap()));
        let intercept = matcher.build_lossy().intercept(&endpoint);
        let heads = std::thread::spawn(move || {
            let mut socket = BufReader::new(proxy.accept().unwrap().0);
            ["200 OK", "204 No Content"].map(|status| {
                let lines = (&mut socket).lines().map(Result::unwrap);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                socket
                    .get_mut()
                    .write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes())
                    .unwrap();
                head.join("\n")
            })
        });

        let client = Client::through(intercept, &endpoint, Duration::from_mins(1)).unwrap();
        let request = Request::post(endpoint).header("api-key", "hunter2").body(Bytes::new());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let response = runtime.block_on(client.send(request.unwrap()));
        assert_eq!(response.map_err(|error| error.cause).unwrap().status(), 204);

        let [outer, inner] = heads.join().unwrap();
        assert!(outer.starts_with(&format!("CONNECT {target} ")), "{outer}");
        assert!(outer.contains("Basic bWU6cHc=") && !outer.contains("hunter2"), "{outer}");
        assert!(inner.contains("api-key: hunter2") && !inner.contains("Basic"), "{inner}");
    }
}
