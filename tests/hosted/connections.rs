//! Runtimes and proxies.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Builder;
use typed_output::Wait;

use crate::server::{Response, Server};
use crate::{City, PARIS, model};

#[test]
fn runtimes_can_take_turns_with_one_model() {
    let server = Server::start([Response::says(PARIS)]).wait();
    let provider = server.provider().idle_timeout(Duration::from_secs(20));
    for provider in [provider.clone(), provider.client(|| reqwest::Client::builder().no_proxy())] {
        let agent = model(provider).agent().answer::<City>();
        let runtimes =
            [(); 3].map(|()| Builder::new_current_thread().enable_all().build().unwrap());
        for runtime in runtimes.iter().cycle().take(9) {
            runtime.block_on(async { agent.ask("A city?").await }).unwrap();
        }
        drop(runtimes);
        agent.ask("A city?").wait().unwrap();
    }
}

#[tokio::test]
async fn a_socks_proxy_is_spoken_to() {
    let server = Server::start([Response::says(PARIS)]).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy =
        reqwest::Proxy::all(format!("socks5://{}", listener.local_addr().unwrap())).unwrap();
    let provider = server.provider().client(|| reqwest::Client::builder().proxy(proxy.clone()));
    let agent = model(provider).agent().answer::<City>();

    let mut relayed = false;
    let relay = async {
        let (mut client, _) = listener.accept().await?;
        relayed = true;
        // A greeting with one method, then a request to connect to an IPv4 address.
        for (length, answer) in [(3, &[5, 0][..]), (10, &[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])] {
            client.read_exact(&mut vec![0; length]).await?;
            client.write_all(answer).await?;
        }
        tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(&server.address).await?)
            .await
    };
    tokio::select! {
        reply = agent.ask("A city?").into_future() => assert_eq!(reply.unwrap().text, PARIS),
        ended = relay => panic!("the proxy ended first: {ended:?}"),
    }
    assert!(relayed);
}
