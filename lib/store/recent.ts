/** Keeps the latest few values that were read, for items that never change. A function's container serves many steps. */
export class Recent<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly most: number) {}

  async get(key: string, read: () => Promise<Value>): Promise<Value> {
    const value = this.values.get(key) ?? (await read());
    this.values.delete(key);
    this.values.set(key, value);
    const [oldest] = this.values.keys();
    if (oldest !== undefined && this.values.size > this.most) this.values.delete(oldest);
    return value;
  }
}
