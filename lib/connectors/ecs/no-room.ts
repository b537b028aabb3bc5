// ECS has no error of its own for "not now". It says so only in words: in an `InvalidParameterException` or a
// `ClientException`, among the `failures` of a 200, or as the reason why a new task stopped.

const NO_ROOM =
  /^RESOURCE:|capacity is unavailable|insufficient ?\w*capacity|(limit|rate) ?exceeded|reached the limit|limit on the number|throttl/i;

/** Whether ECS's words tell of missing capacity, a quota or throttling, any of which may pass. */
export function tellsOfNoRoom(words: string): boolean {
  return NO_ROOM.test(words);
}
