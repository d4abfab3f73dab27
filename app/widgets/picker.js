const PAUSE_MS = 60;

export default function ({ parentElement, data, setStateValue, setTriggerValue }) {
  const root = rootOf(parentElement, "lacuna-picker");
  if (!root.firstChild) {
    root.appendChild(element("label", "", data.label)).append(element("input", ""));
    root.append(element("div", "lacuna-rows lacuna-menu"));
    root.active = 0;
  }
  const input = root.querySelector("input");
  const menu = root.querySelector(".lacuna-menu");
  Object.assign(input, { role: "combobox", ariaLabel: data.label, placeholder: data.placeholder });
  Object.assign(input, { autocomplete: "off", spellcheck: false, dir: "auto" });
  Object.assign(menu, { role: "listbox", ariaLabel: "Matches" });

  const isCurrent = () => data.searched === input.value;

  function close(text) {
    root.typing = root.pickWhenCurrent = false;
    input.value = text;
    draw();
  }

  function pick(row) {
    if (!row) return;
    input.blur();
    close(row.title);
    setTriggerValue("picked", { id: row.id });
  }

  function draw() {
    menu.hidden = !root.typing || !input.value.trim() || (!data.rows.length && !isCurrent());
    input.ariaExpanded = !menu.hidden;
    const lines = data.rows.map((row, index) => {
      const line = rowElement(row);
      line.ariaSelected = index === root.active;
      line.onmousedown = (event) => {
        event.preventDefault();
        pick(row);
      };
      return line;
    });
    if (!lines.length) lines.push(element("div", "lacuna-row lacuna-detail", "Nothing has that name, alias or id."));
    menu.replaceChildren(...(menu.hidden ? [] : lines));
  }

  input.onfocus = () => input.select();
  input.onblur = () => {
    const isCleared = root.typing && !input.value.trim();
    close(isCleared ? "" : data.chosen);
    if (isCleared) setTriggerValue("picked", { id: "" });
  };
  input.oninput = () => {
    Object.assign(root, { typing: true, active: 0 });
    clearTimeout(root.timer);
    root.timer = setTimeout(() => root.typing && setStateValue("text", input.value), PAUSE_MS);
    draw();
  };
  input.onkeydown = (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !root.typing) return;
    if (move) {
      event.preventDefault();
      root.active = Math.max(0, Math.min(data.rows.length - 1, root.active + move));
      draw();
    } else if (event.key === "Escape" || (event.key === "Enter" && !input.value.trim())) {
      input.blur();
    } else if (event.key === "Enter") {
      // A fast typist presses Enter before the matches have come.
      root.pickWhenCurrent = !isCurrent();
      if (isCurrent()) pick(data.rows[root.active]);
    }
  };

  // It stays on the document, so it must do nothing once its box has left the page.
  root.onShortcut ??= (event) => {
    if (event.key !== data.shortcut || !root.isConnected || event.target.matches("input, textarea")) return;
    event.preventDefault();
    input.focus();
  };
  if (data.shortcut) document.addEventListener("keydown", root.onShortcut);

  if (!root.typing && document.activeElement !== input) input.value = data.chosen;
  draw();
  if (root.pickWhenCurrent && isCurrent()) {
    root.pickWhenCurrent = false;
    pick(data.rows[0]);
  }
}
