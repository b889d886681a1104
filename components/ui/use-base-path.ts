import { usePathname } from "next/navigation";
import { basePathOf, within } from "./base-path";

export function useBasePath(): string {
  return basePathOf(usePathname());
}

export function useWithinBase(): (href: string) => string {
  const base = useBasePath();
  return (href) => within(base, href);
}
