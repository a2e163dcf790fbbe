import type { Ship, Shipment } from "../../domain/ship.ts";
import { REPLAY_WINDOW } from "../schema.ts";
import type { Tables } from "../tables.ts";

/** Ships that are under way, those that have left, and for each change the commit message of one that did not land. */
export interface ShipsRepository {
  list(): Promise<Ship[]>;
  save(ship: Ship): Promise<void>;
  remove(id: string): Promise<void>;
  findShipment(id: string): Promise<Shipment | undefined>;
  /** Oldest first. */
  listShipments(): Promise<Shipment[]>;
  saveShipment(shipment: Shipment): Promise<void>;
  findMessage(changeId: string): Promise<string | undefined>;
  saveMessage(changeId: string, message: string): Promise<void>;
  removeMessage(changeId: string): Promise<void>;
}

export function shipsRepository({ ships, shipments, commitMessages }: Tables): ShipsRepository {
  return {
    list: () => ships.values(),
    save: (ship) => ships.set(ship.id, ship),
    remove: (id) => ships.delete(id),
    findShipment: (id) => shipments.get(id),
    listShipments: async () => (await shipments.values()).sort((a, b) => a.at - b.at),
    saveShipment: (shipment) => shipments.set(shipment.id, shipment),
    findMessage: (changeId) => commitMessages.get(changeId),
    saveMessage: (changeId, message) => commitMessages.set(changeId, message, REPLAY_WINDOW),
    removeMessage: (changeId) => commitMessages.delete(changeId),
  };
}
