import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** The inner size of the element that is given `box`, in pixels; 0 until it has been laid out. */
export function useSize() {
  const box = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return { box, ...size };
}

const ruler = document.createElement('canvas').getContext('2d');

/** The pixels that the widest of these names takes, in the page's typeface at a weight and size such as "600 13px". */
export function widestName(names: readonly string[], font: string): number {
  if (!ruler) return 0;
  ruler.font = `${font} ${getComputedStyle(document.body).fontFamily}`;
  // The page sets every digit as wide as a zero.
  return Math.ceil(Math.max(0, ...names.map((name) => ruler.measureText(name.replace(/\d/g, '0')).width)));
}
