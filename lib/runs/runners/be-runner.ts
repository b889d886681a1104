import { investigate } from "@/lib/investigation/investigate";
import { takeOrders } from "./take-orders";

export const beRunner = (): Promise<void> => takeOrders(investigate);
