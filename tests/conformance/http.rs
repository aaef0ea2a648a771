//! Just enough HTTP to serve one request on a connection, and to break off at any point.

use std::collections::HashMap;
use std::io;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::script::Delivery;

#[derive(Clone)]
pub struct Request {
    /// Such as `POST /v1/messages HTTP/1.1`.
    pub line: String,
    pub headers: HashMap<String, String>,
    pub text: String,
    pub body: Value,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    pub delivery: Delivery,
}

impl Request {
    pub async fn read(socket: &mut TcpStream) -> io::Result<Self> {
        let mut lines = BufReader::new(socket).lines();
        let line = lines.next_line().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut headers = HashMap::new();
        while let Some((name, value)) =
            lines.next_line().await?.unwrap_or_default().split_once(": ")
        {
            headers.insert(name.to_lowercase(), value.to_owned());
        }
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut text = String::new();
        lines.into_inner().take(length).read_to_string(&mut text).await?;
        Ok(Self { line, headers, body: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn bearer(&self) -> &str {
        self.header("authorization").strip_prefix("Bearer ").unwrap_or_default()
    }
}

impl Response {
    pub async fn write(self, socket: &mut TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut head = format!("HTTP/1.1 {} \r\n", self.status);
        for (name, value) in &self.headers {
            head += &format!("{name}: {value}\r\n");
        }
        head += "connection: close\r\ntransfer-encoding: chunked\r\n\r\n";
        socket.write_all(head.as_bytes()).await?;

        let size = if self.delivery == Delivery::ByteByByte { 1 } else { usize::MAX };
        for chunk in self.body.as_bytes().chunks(size) {
            let length = format!("{:x}\r\n", chunk.len());
            socket.write_all(&[length.as_bytes(), chunk, b"\r\n"].concat()).await?;
            tokio::task::yield_now().await;
        }
        match self.delivery {
            Delivery::Disconnect => Ok(()),
            Delivery::Stall => socket.read_u8().await.map(drop),
            _ => socket.write_all(b"0\r\n\r\n").await,
        }
    }
}
