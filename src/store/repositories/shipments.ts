import type { Shipment } from "../../domain/ship.ts";
import type { Tables } from "../tables.ts";

/** Who shipped what. */
export interface ShipmentsRepository {
  find(id: string): Promise<Shipment | undefined>;
  /** Oldest first. */
  list(): Promise<Shipment[]>;
  save(shipment: Shipment): Promise<void>;
}

export function shipmentsRepository({ shipments }: Tables): ShipmentsRepository {
  return {
    find: (id) => shipments.get(id),
    list: async () => (await shipments.values()).sort((a, b) => a.at - b.at),
    save: (shipment) => shipments.set(shipment.id, shipment),
  };
}
