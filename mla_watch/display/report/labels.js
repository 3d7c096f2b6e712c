// Finds room for the labels in a chart. One that has none is left out, and its text is still there on hover.
const LABEL = { size: 11, letter: 6.6, height: 15, gap: 6 };

// `bounds` has the axes' ranges, and `size` the plot's pixels. Gives a function from a label to its position, or null.
function labelPlacer(bounds, size) {
  const taken = [];
  const share = (value, [low, high]) => (high > low ? (value - low) / (high - low) : 0.5);
  return (text, x, y, sides = ["right", "left"]) => {
    const [across, up] = [share(x, bounds.x) * size.width, share(y, bounds.y) * size.height];
    const width = text.length * LABEL.letter;
    for (const side of sides) {
      for (const level of ["top", "bottom"]) {
        const left = side === "right" ? across : across - width - LABEL.gap;
        const bottom = level === "top" ? up + LABEL.gap / 2 : up - LABEL.height - LABEL.gap;
        const box = { left, right: left + width + LABEL.gap, bottom, top: bottom + LABEL.height + LABEL.gap / 2 };
        const overlaps = (other) => box.left < other.right && other.left < box.right && box.bottom < other.top && other.bottom < box.top;
        if (box.left >= 0 && box.right <= size.width && !taken.some(overlaps)) {
          taken.push(box);
          return `${level} ${side}`;
        }
      }
    }
    return null;
  };
}
