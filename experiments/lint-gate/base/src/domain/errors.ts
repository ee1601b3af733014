export class DomainError extends Error {}

export class CurrencyMismatch extends DomainError {
  constructor(left: string, right: string) {
    super(`Cannot combine ${left} with ${right}`);
  }
}

export class InvalidInvoice extends DomainError {}
