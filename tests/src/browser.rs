//! Headless Chromium, driven by the DevTools protocol over a pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{Project, text, wait_until};

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic \
    --no-first-run --disable-background-networking --disable-component-update --disable-sync \
    --window-size=1200,900";

pub struct Browser {
    child: Child,
    answers: BufReader<ChildStdout>,
    asked: u64,
    session: Option<Value>,
    /// Every exception, dialog, complaint and request of the page.
    pub incidents: Vec<Value>,
}

impl Browser {
    pub fn open(project: &Project, page: &Path) -> Browser {
        // The tests run as root, where Chromium has no sandbox. With no network it needs none.
        let script = format!(
            "exec timeout 600 unshare --net chromium --no-sandbox {FLAGS} \
             --user-data-dir=\"$HOME/chromium\" 3<&0 4>&1 > /dev/null 2>&1"
        );
        let mut command = project.command("sh");
        command.args(["-c", &script]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let answers = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Browser { child, answers, asked: 0, session: None, incidents: vec![] };
        let target = browser.ask("Target.createTarget", json!({ "url": "about:blank" }));
        let wish = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = Some(browser.ask("Target.attachToTarget", wish)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.ask(&format!("{domain}.enable"), json!({}));
        }
        browser.resize(1200, 900);
        browser.ask("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        browser.until("location.protocol == 'file:' && document.readyState == 'complete'");
        browser
    }

    /// A narrow window is a phone's.
    pub fn resize(&mut self, width: u32, height: u32) {
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500 });
        self.ask("Emulation.setDeviceMetricsOverride", screen);
    }

    pub fn reload(&mut self) {
        self.value("window.isOld = true");
        self.ask("Page.reload", json!({}));
        self.until("!window.isOld && document.readyState == 'complete'");
    }

    /// What the window shows, as a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        BASE64_STANDARD
            .decode(text(&self.ask("Page.captureScreenshot", json!({}))["data"]))
            .unwrap()
    }

    /// The text of those such elements that are wholly in the window.
    #[track_caller]
    pub fn on_screen(&mut self, selector: &str) -> String {
        let seen = self.value(&format!(
            "[...document.querySelectorAll({selector:?})]
                .filter(it => {{ const box = it.getBoundingClientRect(); return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight }})
                .map(it => it.innerText.replace(/\\s+/g, ' ')).join('\\n')"
        ));
        text(&seen).into()
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.asked += 1;
        let mut question = json!({ "id": self.asked, "method": method, "params": params });
        self.session.iter().for_each(|session| question["sessionId"] = session.clone());
        self.child.stdin.as_mut().unwrap().write_all(format!("{question}\0").as_bytes()).unwrap();
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "Chromium is gone, or was never installed");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == self.asked {
                assert!(message["error"].is_null(), "{question}: {message}");
                return message["result"].take();
            }
            match message["method"].as_str().unwrap_or_default() {
                "Page.javascriptDialogOpening" => panic!("the page opened a dialog: {message}"),
                "Network.requestWillBeSent" if message["params"]["type"] == "Document" => {}
                "Runtime.exceptionThrown" | "Log.entryAdded" | "Network.requestWillBeSent" => {
                    self.incidents.push(message)
                }
                _ => {}
            }
        }
    }

    #[track_caller]
    pub fn value(&mut self, expression: &str) -> Value {
        let wish = json!({ "expression": expression, "returnByValue": true });
        let mut answer = self.ask("Runtime.evaluate", wish);
        assert!(
            answer["exceptionDetails"].is_null(),
            "{expression}: {answer} {:?}",
            self.incidents
        );
        answer["result"]["value"].take()
    }

    #[track_caller]
    pub fn until(&mut self, condition: &str) {
        wait_until(condition, || self.value(condition) == true);
    }

    /// The text that a reader sees in an element.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.value(&format!("document.querySelector({selector:?}).innerText"));
        text.as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Clicks with the mouse on the first such element that holds `text`.
    #[track_caller]
    pub fn click(&mut self, selector: &str, text: &str) {
        let place = self.value(&format!(
            "{{ const it = [...document.querySelectorAll({selector:?})].find(it => it.textContent.includes({text:?}));
               if (!it.closest('#tools') || tools.getBoundingClientRect().top > 0) it.scrollIntoView({{ block: 'center' }});
               const box = it.getBoundingClientRect(); [box.x + 4, box.y + box.height / 2] }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": place[0], "y": place[1], "button": "left", "clickCount": 1 });
            self.ask("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses a character's key, `Enter` or `Escape`.
    pub fn press(&mut self, key: &str) {
        let (code, text) = match key {
            "Enter" => (13, "\r"),
            "Escape" => (27, ""),
            character => (0, character),
        };
        for kind in ["keyDown", "keyUp"] {
            let event =
                json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.ask("Input.dispatchKeyEvent", event);
        }
    }

    /// Replaces what is in the search box, and waits for the page to catch up.
    pub fn search(&mut self, query: &str) {
        self.value("document.activeElement.blur(); window.before = timeline.firstChild; 0");
        self.press("/");
        self.value("document.activeElement.select()");
        self.ask("Input.insertText", json!({ "text": query }));
        self.until("document.querySelector('#timeline').firstChild != before");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Waiting closes the pipe, at which Chromium ends.
        let _ = self.child.wait();
    }
}
