// Put before every component's script.

function element(tag, className, text) {
  const made = document.createElement(tag);
  made.className = className;
  if (text) {
    made.textContent = text;
    made.dir = "auto";
  }
  return made;
}

// The component's own element, made once and kept between Streamlit's reruns.
function rootOf(parent, className) {
  return parent.querySelector(`.${className}`) ?? parent.appendChild(element("div", className));
}

// One line of a list: see `Row` in rows.py.
function rowElement(row) {
  const line = element("div", "lacuna-row");
  line.role = "option";
  const words = line.appendChild(element("div", "lacuna-words"));
  const heading = words.appendChild(element("div", "lacuna-heading"));
  if (row.colour) heading.appendChild(element("i", "lacuna-dot")).style.background = row.colour;
  heading.append(element("span", "lacuna-title", row.title), element("span", "lacuna-tag", row.tag));
  if (row.detail) words.append(element("div", "lacuna-detail", row.detail));
  words.title = `${row.title}\n${row.detail}`.trim();
  if (row.badge) line.append(element("span", `lacuna-badge lacuna-${row.badge}`, row.badge));
  if (row.figure) {
    const figure = line.appendChild(element("div", "lacuna-figure", row.figure));
    const bar = figure.appendChild(element("div", "lacuna-bar"));
    bar.appendChild(element("div", "")).style.width = `${100 * row.share}%`;
  }
  return line;
}

