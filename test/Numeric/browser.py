"""Drives a headless Chromium through its DevTools pipe, which needs no package and no port."""

import json
import os
import select
import shutil
import subprocess

CHROMIUM = shutil.which(os.environ.get("TBE_CHROMIUM", "chromium"))
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    "--window-size=1400,1000",
]
KEY_CODES = {"Enter": 13, "Tab": 9, "ArrowRight": 39, "ArrowDown": 40}
PATIENCE_SECONDS = 120


class Browser:
    def __init__(self, profile):
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads descriptor 3, and writes 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        self.unread, self.events, self.count, self.session = b"", [], 0, {}
        tab = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def close(self):
        """Chromium leaves when its pipe ends."""
        self.process.communicate(timeout=PATIENCE_SECONDS)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "no answer"
            assert (more := self.process.stdout.read(1 << 20)), "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path):
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def problems(self):
        """Exceptions, and what the page's policy has blocked."""
        return self.seen("Runtime.exceptionThrown", "Log.entryAdded")

    def evaluate(self, script):
        answer = self.send(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        elements = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{elements}.map(e => {expression})")

    def settle(self):
        self.evaluate("new Promise(f => requestAnimationFrame(() => requestAnimationFrame(f)))")

    def middle_of(self, selector):
        return self.evaluate(f"""{{
            const element = document.querySelector({json.dumps(selector)});
            (element.closest("svg") ?? element).scrollIntoView({{ block: "nearest" }});
            const box = element.getClientRects()[0];
            ({{ x: box.x + box.width / 2, y: box.y + box.height / 2 }});
        }}""")

    def mouse(self, kind, **params):
        self.send("Input.dispatchMouseEvent", type=kind, **params)

    def click(self, selector, drag=0):
        at = self.middle_of(selector)
        self.mouse("mousePressed", **at, button="left", clickCount=1)
        at["x"] += drag
        self.mouse("mouseMoved", **at, button="left", buttons=1)
        self.mouse("mouseReleased", **at, button="left", clickCount=1)

    def press(self, key):
        text = {"text": "\r"} if key == "Enter" else {}
        code = {"windowsVirtualKeyCode": KEY_CODES[key]} if key in KEY_CODES else {}
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key, **code, **text)
        self.send("Input.dispatchKeyEvent", type="keyUp", key=key, **code)

    def type(self, text):
        self.send("Input.insertText", text=text)
