/** Leaves a rejected promise that nothing awaits. */
export default async () => {
  Promise.reject(new Error('stray'));
  await new Promise((resolve) => setTimeout(resolve, 60_000));
};
