// Vite bundles these. A picture is imported as its URL.
declare module "*.css";

declare module "*.svg" {
  const url: string;
  export default url;
}
