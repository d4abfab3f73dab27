export default function ({ parentElement, data, setTriggerValue }) {
  const list = rootOf(parentElement, "lacuna-rows");
  const hadFocus = list.contains(document.activeElement);
  list.role = "listbox";
  list.ariaLabel = data.label;
  list.style.maxHeight = `${data.height}px`;

  const lines = data.rows.map(rowElement);
  const mark = (chosen) => lines.forEach((line, index) => (line.ariaSelected = index === chosen));
  const choose = (index) => {
    if (!lines[index]) return;
    mark(index);
    lines[index].focus();
    setTriggerValue("chosen", data.rows[index].id);
  };
  lines.forEach((line, index) => {
    line.tabIndex = 0;
    line.onclick = () => choose(index);
    line.onkeydown = (event) => {
      const move = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (move === undefined) return;
      event.preventDefault();
      choose(index + move);
    };
  });
  const selected = data.rows.findIndex((row) => row.id === data.selected);
  const scrolled = selected > 0 ? list.scrollTop : 0;
  mark(selected);
  list.replaceChildren(...lines);
  list.scrollTop = scrolled;
  const offset = (lines[selected]?.getBoundingClientRect().top ?? 0) - list.getBoundingClientRect().top;
  if (selected > 0 && (offset < 0 || offset > list.clientHeight - 40)) list.scrollTop += offset - list.clientHeight / 2;
  if (hadFocus) lines[selected]?.focus({ preventScroll: true });
}
