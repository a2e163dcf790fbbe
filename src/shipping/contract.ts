import type { Change } from "../domain/change.ts";
import type { Person, Place } from "../domain/place.ts";
import { defineContract } from "../transport/contracts/contract.ts";

export interface ShipRequest {
  key: string;
  how: string;
  /** The id of the form or the command. */
  cause: string;
  place: Place;
  approver: Person;
  /** The tree that the card showed, or its start. */
  shownTree: string;
  message: string;
}

/** What the front asks of the worker that a project lives on. */
export interface ShippingApi {
  /** Resolves once the ship is stored. Gives how many are ahead of it. */
  ship(request: ShipRequest): Promise<{ ahead: number }>;
}

export const SHIPPING = defineContract<ShippingApi>("shipping");

/** As much of the tree's id as a button has room for. */
export const shownTreeOf = ({ tree }: Change): string => tree.slice(0, 40);
