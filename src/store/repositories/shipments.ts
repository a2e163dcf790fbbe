import type { Shipment } from "../../domain/ship.ts";
import type { Tables } from "../tables.ts";

/** Who shipped what. */
export function shipmentsRepository({ shipments }: Tables) {
  return {
    find: (id: string): Promise<Shipment | undefined> => shipments.get(id),
    /** Oldest first. */
    list: async (): Promise<Shipment[]> => (await shipments.values()).sort((a, b) => a.at - b.at),
    save: (shipment: Shipment): Promise<void> => shipments.set(shipment.id, shipment),
  };
}
