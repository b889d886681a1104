import { Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { doctorPath } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-class";
import { Link } from "@/components/ui/link";

/** With no pipeline, for all of them. */
export function DoctorLink({ pipeline = null }: { pipeline?: string | null }): ReactNode {
  return (
    <Link href={doctorPath(pipeline)} className={buttonClass("quiet")}>
      <Stethoscope aria-hidden />
      Doctor
    </Link>
  );
}
