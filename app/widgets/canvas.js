const NODE_FONT = 16;

function loadVis() {
  window.lacunaVis ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "/vis-network.js" });
    Object.assign(script, { onload: () => resolve(window.vis), onerror: reject });
    document.head.append(script);
  });
  return window.lacunaVis;
}

// A large drawing is shrunk to fit, so its labels start larger.
function labelScale(root, data) {
  const extent = (axis) => Math.max(...data.nodes.map((node) => node[axis])) - Math.min(...data.nodes.map((node) => node[axis]));
  const shrinking = Math.max((extent("x") + 150) / (root.clientWidth || 600), (extent("y") + 100) / data.height);
  return Math.min(Math.max(0.8 * shrinking, 1), 1.5);
}

// In the upper half, a dot's label goes above it, away from its lines.
function labelledOutwards(node, scale) {
  if (node.shape !== "dot" || node.y > -1) return node;
  return { ...node, font: { vadjust: -2 * node.size - NODE_FONT * scale * (node.label.split("\n").length + 0.9) } };
}

function options(root, data, scale) {
  const style = getComputedStyle(root);
  const paper = style.getPropertyValue("--st-background-color");
  const font = { color: style.color, face: style.fontFamily, strokeColor: paper, strokeWidth: 4 };
  return {
    nodes: { font: { ...font, size: NODE_FONT * scale }, borderWidthSelected: 4 },
    edges: { font: { ...font, size: 14 * scale, align: "middle" }, smooth: false, arrows: { to: { scaleFactor: 0.5 }, from: { scaleFactor: 0.5 } } },
    physics: false,
    layout: { improvedLayout: false },
    interaction: { hover: true, zoomView: data.zoom, dragView: data.zoom, selectConnectedEdges: false, tooltipDelay: 150 },
  };
}

// vis-network's own fit leaves out the labels. They are measured when they are drawn, so it draws first.
function fit(network) {
  network.fit({ maxZoomLevel: 1.1 });
  network.redraw();
  const boxes = network.body.data.nodes.map(({ id, y, size, font }) => {
    const box = network.getBoundingBox(id);
    return font?.vadjust ? { ...box, top: y + size + font.vadjust + NODE_FONT, bottom: y + size } : box;
  });
  for (const edge of Object.values(network.body.edges)) {
    const { x, y } = edge.edgeType.getPoint(0.5); // a bent edge carries its label beyond the nodes
    boxes.push({ left: x, right: x, top: y - NODE_FONT / 2, bottom: y + NODE_FONT / 2 });
  }
  const span = (from, to) => [Math.min(...boxes.map((box) => box[from])), Math.max(...boxes.map((box) => box[to]))];
  const [[left, right], [top, bottom]] = [span("left", "right"), span("top", "bottom")];
  const { clientWidth, clientHeight } = network.body.container;
  const scale = Math.min((clientWidth - 24) / (right - left), (clientHeight - 36) / (bottom - top), 1.1);
  if (scale > 0) network.moveTo({ position: { x: (left + right) / 2, y: (top + bottom) / 2 + 6 }, scale });
}

export default function draw({ parentElement, data, setTriggerValue }) {
  const root = rootOf(parentElement, "lacuna-canvas");
  root.style.height = `${data.height}px`;
  Object.assign(root, { role: "img", ariaLabel: data.label });

  loadVis().then((vis) => {
    const network = (root.network ??= new vis.Network(root, {}, {}));
    const scale = labelScale(root, data);
    network.setOptions(options(root, data, scale));
    const drawing = JSON.stringify([data.nodes, data.edges]);
    if (drawing !== root.drawing) {
      root.drawing = drawing;
      const withTooltip = (item) => ({ ...item, title: item.title ? element("div", "", item.title) : undefined });
      // vis-network misplaces the label of an edge that is exactly level.
      const offLevel = (node) => ({ ...node, y: node.y + node.x / 100 });
      const nodes = data.nodes.map((node) => withTooltip(offLevel(labelledOutwards(node, scale))));
      network.setData({ nodes, edges: data.edges.map(withTooltip) });
      fit(network);
    }
    network.selectNodes(data.selected === null ? [] : [data.selected], false);
    network.off("click");
    network.on("click", ({ nodes }) => data.zoom && nodes.length && setTriggerValue("clicked", { node: nodes[0] }));
    network.off("resize");
    network.on("resize", () => fit(network));
  });
  return () => {
    root.network?.destroy();
    root.network = root.drawing = undefined;
  };
}
