//! Drives headless Chromium over its DevTools pipe, so no port is opened.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, thread};

use serde_json::{Value, json};

use crate::Folder;

/// Only so that a hung browser fails the test.
const PATIENCE: Duration = Duration::from_secs(120);
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --disable-dev-shm-usage \
    --no-proxy-server --remote-debugging-pipe --window-size=1280,900";

pub struct Page {
    browser: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    folder: Folder,
}

impl Page {
    /// Runs the command on this log, and opens what it writes.
    pub fn of(log: impl AsRef<[u8]>) -> Self {
        let folder = Folder::with_log(log);
        let run = folder.inspect(&["game.jsonl"]);
        assert!(run.status.success(), "{run:?}");
        let url = format!("file://{}", folder.path("game.html").display());
        let mut page = Self::launch(folder);
        let target = page.send("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        page.session = Some(page.send("Target.attachToTarget", attach)["sessionId"].take());
        page.send("Page.navigate", json!({ "url": url }));
        page.eval("new Promise(done => document.readyState == 'complete' ? done() : onload = () => done())");
        page
    }

    fn launch(folder: Folder) -> Self {
        let is_root = fs::metadata(&folder.0).unwrap().uid() == 0;
        // Chromium reads descriptor 3 and writes 4.
        let mut browser = Command::new("sh")
            .args(["-c", r#"exec "$@" 3<&0 4>&1 </dev/null >&2"#, "sh"])
            .arg(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
            .args(FLAGS.split_whitespace())
            .arg("--host-resolver-rules=MAP * ~NOTFOUND")
            .arg(format!("--user-data-dir={}", folder.path("profile").display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::create(folder.path("stderr")).unwrap())
            .spawn()
            .unwrap();
        let output = BufReader::new(browser.stdout.take().unwrap());
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let mut messages = output.split(0).map_while(Result::ok);
            messages.try_for_each(|bytes| sender.send(serde_json::from_slice(&bytes).unwrap()))
        });
        Self { browser, messages, session: None, folder }
    }

    fn send(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let sent =
            self.browser.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes());
        while let (Ok(()), Ok(mut message)) = (&sent, self.messages.recv_timeout(PATIENCE)) {
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
        panic!(
            "Chromium did not answer. Install it (scripts/test does), or set CHROMIUM to its path.\n{}",
            fs::read_to_string(self.folder.path("stderr")).unwrap()
        );
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let mut outcome = self.send("Runtime.evaluate", params);
        assert!(outcome["exceptionDetails"].is_null(), "{script}: {outcome}");
        outcome["result"]["value"].take()
    }

    /// The text of each element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let script =
            format!("[...document.querySelectorAll({selector:?})].map(e => e.textContent)");
        serde_json::from_value(self.eval(&script)).unwrap()
    }

    /// The numbers of the calls whose rows exist.
    pub fn rows(&mut self) -> Vec<usize> {
        self.texts(".row .number").iter().map(|number| number.parse().unwrap()).collect()
    }

    pub fn click(&mut self, selector: &str) {
        self.eval(&format!("document.querySelector({selector:?}).click()"));
    }

    /// Types over what the filter holds.
    pub fn search(&mut self, text: &str) {
        self.eval("query.focus(); query.select()");
        self.send("Input.insertText", json!({ "text": text }));
    }

    pub fn press_in_list(&mut self, key: &str) {
        self.eval("list.focus()");
        self.send("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key }));
    }
}

impl Drop for Page {
    /// Chromium leaves when its pipe closes. `wait` closes it.
    fn drop(&mut self) {
        if thread::panicking() {
            self.browser.kill().ok();
        }
        self.browser.wait().ok();
    }
}
