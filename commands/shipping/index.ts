import type { MakeFrontFeature } from "../../src/discord/feature.ts";
import type { ShipWay } from "../../src/shipping/way.ts";
import { shipCommand, shipComponent } from "./ship.ts";

export function shippingBy(ways: ShipWay[]): MakeFrontFeature {
  return () => ({ commands: [shipCommand(ways)], components: { ship: shipComponent(ways) } });
}
