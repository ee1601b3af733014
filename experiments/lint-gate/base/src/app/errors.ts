export class NotFound extends Error {
  constructor(what: string, id: string) {
    super(`No ${what} with id ${id}`);
  }
}
