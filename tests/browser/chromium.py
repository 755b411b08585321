"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""
import json
import os
import select
import subprocess
import tempfile

TIMEOUT = 60
KEY_CODES = dict(Tab=9, Enter=13, Escape=27, End=35, Home=36, ArrowLeft=37, ArrowUp=38, ArrowRight=39, ArrowDown=40)
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--window-size=1400,900",
         "--remote-debugging-pipe"]


class Chromium:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(prefix="rlprof-chromium-", ignore_cleanup_errors=True)
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>"$0/log"', self.profile.name,
             os.environ.get("CHROMIUM", "chromium"), *FLAGS, *as_root, f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.unread, self.last_id, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=TIMEOUT)
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], TIMEOUT)
            if not ready or not (more := self.process.stdout.read(1 << 16)):
                with open(f"{self.profile.name}/log", errors="replace") as log:
                    raise RuntimeError(f"Chromium does not answer:\n{log.read()}")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        self.last_id += 1
        command = dict(id=self.last_id, method=method, params=params, **self.session)
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['exceptionDetails']}")
        return reply["result"].get("value")

    def each_visible(self, selector, expression):
        """The expression's value for each element `e` that matches and is displayed."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             f".filter(e => e.getBoundingClientRect().width > 0).map(e => {expression})")

    def texts(self, selector):
        return self.each_visible(selector, "e.textContent")

    def boxes(self, selector):
        return self.each_visible(selector, "e.getBoundingClientRect().toJSON()")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def settle(self):
        """Waits until what has changed is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def hover(self, selector, across=0.5):
        # Rows get their true heights only as they come into view, which may move the element again.
        for _ in range(2):
            self.each_visible(selector, 'e.scrollIntoView({block: "nearest"})')
            self.settle()
        box = self.boxes(selector)[0]
        spot = dict(x=box["x"] + box["width"] * across, y=box["y"] + box["height"] / 2)
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **spot)
        return spot

    def click(self, selector):
        spot = self.hover(selector)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **spot)

    def drag(self, selector, start, end):
        """From one share of the element's width to another."""
        spot, width = self.hover(selector, start), self.boxes(selector)[0]["width"]
        self.call("Input.dispatchMouseEvent", type="mousePressed", button="left", clickCount=1, **spot)
        spot["x"] += width * (end - start)
        for kind in "mouseMoved", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **spot)

    def press(self, *keys):
        for key in keys:
            text = dict(text="\r") if key == "Enter" else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=KEY_CODES[key], **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=KEY_CODES[key])
